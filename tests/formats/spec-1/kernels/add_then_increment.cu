// c = a + b + 1 as a pipeline: the second kernel reads what the first one left on the device.
//
// Each step gets its own block shape. The buffer between them is scratch, so only the end of the
// chain is compared, with a reference that does it all at once.

__device__ long long thread_index() {
    return (long long)blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void add(float *sum, const float *a, const float *b, long long n) {
    long long i = thread_index();
    if (i < n) sum[i] = a[i] + b[i];
}

extern "C" __global__ void increment(float *c, const float *sum, long long n) {
    long long i = thread_index();
    if (i < n) c[i] = sum[i] + 1;
}

extern "C" __global__ void add_then_increment_reference(float *c, const float *a, const float *b,
                                                        long long n) {
    long long i = thread_index();
    if (i < n) c[i] = a[i] + b[i] + 1;
}
