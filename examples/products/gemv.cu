// y = A x, with the kernel and its launcher in one file, as most real code has them. It is tuned
// over a range of sizes. `tune` leaves out the generated header, and the host code that needs it.
#include <cstdio>
#include <vector>

#include "gemv_tuned.h"

// A block for each row.
__global__ void gemv(float *y, const float *a, const float *x, int cols) {
    __shared__ float warp_sums[32];
    const float *row = a + (size_t)blockIdx.x * cols;
    float sum = 0;
    for (int col = threadIdx.x; col < cols; col += blockDim.x) sum += row[col] * x[col];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(~0U, sum, offset);
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (unsigned warp = 1; warp < blockDim.x / 32; warp++) sum += warp_sums[warp];
    y[blockIdx.x] = sum;
}

__global__ void gemv_reference(float *y, const float *a, const float *x, int cols) {
    double sum = 0;
    for (int col = 0; col < cols; col++) sum += (double)a[(size_t)blockIdx.x * cols + col] * x[col];
    y[blockIdx.x] = (float)sum;
}

// Returns the block that it launched, or 0.
static unsigned launch(const tune_device *device, float *y, const float *a, const float *x,
                       int rows, int cols) {
    gemv_config_t tuned = gemv_config(device, rows, cols);
    if (tuned.match == TUNE_MATCH_NONE) return 0;
    gemv<<<tuned.grid[0], tuned.block[0]>>>(y, a, x, cols);
    return tuned.block[0];
}

// Small whole numbers add up exactly in any order.
static bool run(const tune_device *device, int rows, int cols) {
    size_t elements = (size_t)rows * cols;
    std::vector<float> inputs(elements + cols), y(rows);
    for (size_t i = 0; i < inputs.size(); i++) inputs[i] = (float)(i % 7) - 3;
    float *memory = nullptr;
    if (cudaMalloc(&memory, (inputs.size() + rows) * sizeof(float)) != cudaSuccess) return false;
    float *result = memory + inputs.size();
    cudaMemcpy(memory, inputs.data(), inputs.size() * sizeof(float), cudaMemcpyHostToDevice);
    unsigned block = launch(device, result, memory, memory + elements, rows, cols);
    bool right = block && cudaMemcpy(y.data(), result, rows * sizeof(float),
                                     cudaMemcpyDeviceToHost) == cudaSuccess;
    cudaFree(memory);
    for (int row = 0; row < rows; row++) {
        float want = 0;
        for (int col = 0; col < cols; col++)
            want += inputs[(size_t)row * cols + col] * inputs[elements + col];
        right &= y[row] == want;
    }
    printf("gemv rows=%-5d cols=%-5d block: %-4u answer: %s\n", rows, cols, block,
           right ? "right" : "WRONG");
    return right;
}

int main() {
    cudaDeviceProp card;
    cudaError_t status = cudaGetDeviceProperties(&card, 0);
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        return 1;
    }
    tune_device device = {card.name, 10 * card.major + card.minor, card.multiProcessorCount};
    bool right = true;
    for (int rows : {70, 4000})
        for (int cols : {100, 1001, 4096}) right &= run(&device, rows, cols);
    return !right;
}
