"""Tunes a fused SwiGLU kernel on PyTorch's tensors, and then calls it as a custom operator."""

import numpy as np
import torch

import cudatune

SOURCE = """
#include <cuda_bf16.h>

struct __align__(2 * WIDTH) Pack { __nv_bfloat16 item[WIDTH]; };

__global__ void swiglu(Pack *out, const Pack *gate, const Pack *up, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n / WIDTH) return;
    Pack g = gate[i], u = up[i], result;
    for (int k = 0; k < WIDTH; k++) {
        float x = __bfloat162float(g.item[k]);
        result.item[k] = __float2bfloat16(x / (1 + __expf(-x)) * __bfloat162float(u.item[k]));
    }
    out[i] = result;
}
"""


def reference(out: torch.Tensor, gate: torch.Tensor, up: torch.Tensor, n: np.int32) -> torch.Tensor:
    return torch.nn.functional.silu(gate.float()) * up.float()


gate, up = torch.randn(2, 2048, 4096, device="cuda", dtype=torch.bfloat16)
n = gate.numel()
tuned = cudatune.tune(
    SOURCE,
    "swiglu",
    args=[cudatune.out(torch.empty_like(gate)), gate, up, np.int32(n)],
    reference=reference,
    params={"WIDTH": [1, 2, 4, 8]},
    restrict=f"{n} % WIDTH == 0",
    threads=f"{n} // WIDTH",
    baseline=256,
)
print(tuned)


def launch(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(gate)
    tuned.launch(out, gate, up, np.int32(gate.numel()))
    return out


swiglu = torch.library.custom_op("example::swiglu", launch, mutates_args=(), device_types="cuda")
torch.testing.assert_close(swiglu(gate, up), torch.nn.functional.silu(gate) * up)
print("the operator agrees with PyTorch")
