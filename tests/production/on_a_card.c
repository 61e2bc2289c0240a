// Runs the embedded kernels on a real GPU. It is compiled twice, as C and as C++ with SECOND_FILE,
// into one program: each half must see the symbols that the other set.
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: %s\n", __LINE__, #condition);                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define CUDA(call)                                                                                 \
    do {                                                                                           \
        cudaError_t status = (call);                                                               \
        if (status != cudaSuccess) {                                                               \
            printf("line %d: %s: %s\n", __LINE__, #call, cudaGetErrorName(status));                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#ifdef SECOND_FILE

extern "C" cudaError_t launch_from_cpp(cudaStream_t stream, int n, float *out, const float *in) {
    return blend_launch(stream, n, out, in, n, 2.0f);
}

#else

cudaError_t launch_from_cpp(cudaStream_t stream, int n, float *out, const float *in);

enum { LARGEST = 20001, THREADS = 8 };
static const float WEIGHTS[4] = {1, 2, 3, 4};
static const int SIZES[] = {1000, 20000, 777, 4999, 5001, LARGEST, 1, 1000};
static float *in, *outs[THREADS];

static void check_blend(const float *out, int n) {
    float *got = malloc(n * sizeof *got);
    tune_device device;
    CUDA(tune_current_device(&device));
    int bias = blend_config(&device, n).BIAS;
    REQUIRE(got && bias == (n > 4472 ? 20 : 10));
    CUDA(cudaMemcpy(got, out, n * sizeof *got, cudaMemcpyDeviceToHost));
    for (int i = 0; i < n; i++) REQUIRE(got[i] == i * WEIGHTS[i % 4] * 2 + bias + 1);
    free(got);
}

// The launch is the thread's first call into CUDA.
static void *launch_in_thread(void *argument) {
    int i = (int)(size_t)argument, n = SIZES[i];
    CUDA(i % 2 ? launch_from_cpp(0, n, outs[i], in) : blend_launch(0, n, outs[i], in, n, 2.0f));
    check_blend(outs[i], n);
    return NULL;
}

static void from_threads(void) {
    pthread_t threads[THREADS];
    CUDA(blend_set_weights(0, WEIGHTS));
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, launch_in_thread, (void *)i) == 0);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

// Nothing has been loaded when the capture begins.
static void in_a_capture(void) {
    static float sums[777];
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CUDA(cudaStreamCreate(&stream));
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CUDA(add_then_increment_launch(stream, 777, outs[2], outs[3], in, in, 777));
    CUDA(blend_set_weights(stream, WEIGHTS));
    CUDA(blend_launch(stream, 1000, outs[0], in, 1000, 2.0f));
    CUDA(launch_from_cpp(stream, LARGEST, outs[1], in));
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiate(&replay, graph, 0));
    CUDA(cudaGraphLaunch(replay, stream));
    CUDA(cudaStreamSynchronize(stream));
    check_blend(outs[0], 1000);
    check_blend(outs[1], LARGEST);
    CUDA(cudaMemcpy(sums, outs[2], sizeof sums, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 777; i++) REQUIRE(sums[i] == 2 * i + 1);
}

int main(int argc, char **argv) {
    static float counting[LARGEST];
    for (int i = 0; i < LARGEST; i++) counting[i] = (float)i;
    CUDA(cudaMalloc((void **)&in, sizeof counting));
    CUDA(cudaMemcpy(in, counting, sizeof counting, cudaMemcpyHostToDevice));
    for (int i = 0; i < THREADS; i++) {
        CUDA(cudaMalloc((void **)&outs[i], sizeof counting));
        CUDA(cudaMemset(outs[i], 0xff, sizeof counting));
    }
    CUDA(cudaDeviceSynchronize());

    CUDA(blend_launch(0, 0, outs[0], in, 0, 2.0f));
    REQUIRE(blend_launch(0, -1, outs[0], in, -1, 2.0f) == cudaErrorInvalidConfiguration);
    REQUIRE(blend_launch(0, 1000, outs[0], in, 1000, 2.0f) == cudaErrorInvalidSymbol);
    if (argc > 1 && strcmp(argv[1], "capture") == 0)
        in_a_capture();
    else
        from_threads();
    CUDA(cudaDeviceSynchronize());
    puts("right");
    return 0;
}

#endif
