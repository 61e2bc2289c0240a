// Prints the CPU time of one look-up: the best of several rounds, for each kind of match.
#include <stdio.h>
#include <time.h>

#include "many.h"
#include "tuned.h"

enum { CALLS = 1000000, ROUNDS = 7 };

typedef unsigned Lookup(const tune_device *device, long long n);

static unsigned matmul(const tune_device *device, long long n) {
    matmul_config_t config = matmul_config(device, n);
    return config.grid[0] + config.grid[1] + config.block[0] + (unsigned)config.shared;
}

static unsigned sgemm(const tune_device *device, long long n) {
    sgemm_config_t config = sgemm_config(device, n);
    return config.grid[0] + config.grid[1] + config.block[0] + (unsigned)config.shared;
}

static unsigned softmax(const tune_device *device, long long n) {
    softmax_config_t config = softmax_config(device, n, n);
    return config.grid[0] + config.block[0] + (unsigned)config.shared;
}

// The pointer is volatile so that the compiler cannot lift the call out of the loop.
static double nanoseconds(Lookup *volatile lookup, const tune_device *device, long long n) {
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        clock_t start = clock();
        for (int i = 0; i < CALLS; i++) lookup(device, n);
        double each = 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / CALLS;
        if (each < best) best = each;
    }
    return best;
}

static void measure(const char *name, Lookup *lookup, const tune_table *table) {
    char own_name[256];
    snprintf(own_name, sizeof own_name, "%s", table->devices[0].name);
    tune_device own = {own_name, table->devices[0].arch, 132};
    tune_device other = {"NVIDIA untuned", own.arch, 114};
    long long n = table->rows[1];
    printf("%-8s%8.0f%14.0f%14.0f%8.0f\n", name, nanoseconds(lookup, &own, n),
           nanoseconds(lookup, &own, 1001), nanoseconds(lookup, &other, 1001),
           nanoseconds(lookup, &own, 1LL << 40));
}

int main(void) {
    printf("%-8s%8s%14s%14s%8s\n", "ns", "exact", "nearest size", "other device", "none");
    measure("matmul", matmul, &matmul_tune_table);
    measure("sgemm", sgemm, &sgemm_tune_table);
    measure("softmax", softmax, &softmax_tune_table);
    return 0;
}
