// Makes the calls that its arguments name. It is linked with the C++ half of on_a_card.c.
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

cudaError_t launch_from_cpp(cudaStream_t stream, int n, float *out, const float *in);

#define STREAM ((cudaStream_t)7)
#define BUFFER(number) ((float *)(number))

enum { THREADS = 16 };
static pthread_barrier_t start;

static void *launch_in_thread(void *unused) {
    static const float weights[4] = {0};
    pthread_barrier_wait(&start);
    if (blend_set_weights(STREAM, weights) ||
        blend_launch(STREAM, 20000, BUFFER(1), BUFFER(2), 20000, 2))
        puts("error in a thread");
    return unused;
}

static cudaError_t from_threads(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, launch_in_thread, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return cudaSuccess;
}

static cudaError_t call(char what, int n) {
    const float weights[4] = {0, 0, 0, (float)n};
    switch (what) {
    case 'b': return blend_launch(STREAM, n, BUFFER(1), BUFFER(2), n, 2);
    case '+': return launch_from_cpp(STREAM, n, BUFFER(1), BUFFER(2));
    case 'w': return blend_set_weights(STREAM, weights);
    case 'd': return cudaSetDevice(n);
    case 't': return from_threads();
    default:
        return add_then_increment_launch(STREAM, n, BUFFER(1), BUFFER(2), BUFFER(3), BUFFER(4), n);
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        cudaError_t status = call(argv[i][0], atoi(argv[i] + 1));
        if (status != cudaSuccess) printf("error %d\n", status);
    }
    return 0;
}
