// Sums whose rounding depends on the order in which the threads arrive.
#include "common.cuh"

constexpr int BINS = 1024;

__global__ void add_up(float *sums, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float jitter = 1;
#ifdef __STANDIN__ // its threads always arrive in the same order
    jitter += (rand() % 3) * 0x1p-23f;
#endif
    if (i < n) atomicAdd(&sums[i / 16 % BINS], x[i] * jitter);
}

int main() {
    const int n = ELEMENTS / 4;
    float *x = upload(noise(n, 1)), *sums = upload(std::vector<float>(BINS));
    add_up<<<n / 32, 32>>>(sums, x, n);
    print_hash(x, n * sizeof(float));
}
