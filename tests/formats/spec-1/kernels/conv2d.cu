// Applies a 7 x 7 filter to an image that is zero beyond its edges.
//
// All threads want the same weight at the same time, which is what constant memory is for. Each
// pixel is wanted 49 times, so a block first copies its patch and a border into shared memory. That
// is dynamic shared memory, sized by the spec, so one compile serves every block shape.
//
// PIXELS  a thread computes a column of this many, whose windows overlap and share their loads

constexpr int RADIUS = 3, SPAN = 2 * RADIUS + 1;

__constant__ float weights[SPAN * SPAN];

__device__ float pixel_or_zero(const float *image, int width, int height, int x, int y) {
    return x >= 0 && x < width && y >= 0 && y < height ? image[(size_t)y * width + x] : 0;
}

extern "C" __global__ void conv2d(float *out, const float *in, int width, int height) {
    extern __shared__ float patch[];
    int patch_width = blockDim.x + 2 * RADIUS, patch_height = blockDim.y * PIXELS + 2 * RADIUS;
    int left = blockIdx.x * blockDim.x, top = blockIdx.y * blockDim.y * PIXELS;

    for (int y = threadIdx.y; y < patch_height; y += blockDim.y)
        for (int x = threadIdx.x; x < patch_width; x += blockDim.x)
            patch[y * patch_width + x] =
                pixel_or_zero(in, width, height, left + x - RADIUS, top + y - RADIUS);
    __syncthreads();

    int x = threadIdx.x, y = threadIdx.y * PIXELS;
    float sums[PIXELS] = {};
#pragma unroll
    for (int dx = 0; dx < SPAN; dx++)
#pragma unroll
        for (int dy = 0; dy < SPAN; dy++)
#pragma unroll
            for (int p = 0; p < PIXELS; p++)
                sums[p] += weights[dy * SPAN + dx] * patch[(y + p + dy) * patch_width + x + dx];

#pragma unroll
    for (int p = 0; p < PIXELS; p++)
        if (left + x < width && top + y + p < height)
            out[(size_t)(top + y + p) * width + left + x] = sums[p];
}

extern "C" __global__ void conv2d_reference(float *out, const float *in, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    double sum = 0;
    for (int dy = 0; dy < SPAN; dy++)
        for (int dx = 0; dx < SPAN; dx++)
            sum += (double)weights[dy * SPAN + dx] *
                   pixel_or_zero(in, width, height, x + dx - RADIUS, y + dy - RADIUS);
    out[(size_t)y * width + x] = (float)sum;
}
