#include "compile/standard_headers.h"

// NVRTC declares the functions that device code may call by itself. A source that needs more than
// is here fails to compile, and goes to nvcc.

// The 64-bit types are `long long` because the toolkit's headers say so under NVRTC.
#define STDINT_H                                                                                   \
    "#pragma once\n"                                                                               \
    "typedef signed char int8_t;\n"                                                                \
    "typedef short int16_t;\n"                                                                     \
    "typedef int int32_t;\n"                                                                       \
    "typedef long long int64_t, intptr_t, intmax_t;\n"                                             \
    "typedef unsigned char uint8_t;\n"                                                             \
    "typedef unsigned short uint16_t;\n"                                                           \
    "typedef unsigned uint32_t;\n"                                                                 \
    "typedef unsigned long long uint64_t, uintptr_t, uintmax_t;\n"                                 \
    "#define INT8_MIN (-128)\n"                                                                    \
    "#define INT16_MIN (-32767-1)\n"                                                               \
    "#define INT32_MIN (-2147483647-1)\n"                                                          \
    "#define INT64_MIN (-9223372036854775807LL-1)\n"                                               \
    "#define INT8_MAX 127\n"                                                                       \
    "#define INT16_MAX 32767\n"                                                                    \
    "#define INT32_MAX 2147483647\n"                                                               \
    "#define INT64_MAX 9223372036854775807LL\n"                                                    \
    "#define UINT8_MAX 255\n"                                                                      \
    "#define UINT16_MAX 65535\n"                                                                   \
    "#define UINT32_MAX 4294967295U\n"                                                             \
    "#define UINT64_MAX 18446744073709551615ULL\n"                                                 \
    "#define SIZE_MAX UINT64_MAX\n"                                                                \
    "#define INT64_C(c) c##LL\n"                                                                   \
    "#define UINT32_C(c) c##U\n"                                                                   \
    "#define UINT64_C(c) c##ULL\n"

#define CSTDINT                                                                                    \
    "#include <stdint.h>\n"                                                                        \
    "namespace std {\n"                                                                            \
    "using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;\n"       \
    "using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;\n"  \
    "using ::size_t;\n"                                                                            \
    "}\n"

#define LIMITS_H                                                                                   \
    "#pragma once\n"                                                                               \
    "#ifndef INT_MAX\n"                                                                            \
    "#define CHAR_BIT 8\n"                                                                         \
    "#define UCHAR_MAX 255\n"                                                                      \
    "#define SHRT_MIN (-SHRT_MAX - 1)\n"                                                           \
    "#define SHRT_MAX 0x7fff\n"                                                                    \
    "#define USHRT_MAX 0xffff\n"                                                                   \
    "#define INT_MIN (-INT_MAX - 1)\n"                                                             \
    "#define INT_MAX 0x7fffffff\n"                                                                 \
    "#define UINT_MAX 0xffffffff\n"                                                                \
    "#define LONG_MIN (-LONG_MAX - 1L)\n"                                                          \
    "#define LONG_MAX 0x7fffffffffffffffL\n"                                                       \
    "#define ULONG_MAX 0xffffffffffffffffUL\n"                                                     \
    "#define LLONG_MIN (-LLONG_MAX - 1LL)\n"                                                       \
    "#define LLONG_MAX 0x7fffffffffffffffLL\n"                                                     \
    "#define ULLONG_MAX 0xffffffffffffffffULL\n"                                                   \
    "#endif\n"

#define FLOAT_H                                                                                    \
    "#pragma once\n"                                                                               \
    "#ifndef FLT_MAX\n"                                                                            \
    "#define FLT_MIN 1.17549435082228750797e-38F\n"                                                \
    "#define FLT_MAX 3.40282346638528859812e+38F\n"                                                \
    "#define FLT_EPSILON 1.1920928955078125e-7F\n"                                                 \
    "#define DBL_MIN 2.22507385850720138309e-308\n"                                                \
    "#define DBL_MAX 1.79769313486231570815e+308\n"                                                \
    "#define DBL_EPSILON 2.22044604925031308085e-16\n"                                             \
    "#endif\n"

#define MATH_H                                                                                     \
    "#pragma once\n"                                                                               \
    "#ifndef INFINITY\n"                                                                           \
    "#define INFINITY __int_as_float(0x7f800000)\n"                                                \
    "#define NAN __int_as_float(0x7fc00000)\n"                                                     \
    "#define HUGE_VALF __int_as_float(0x7f800000)\n"                                               \
    "#define HUGE_VAL ((double)HUGE_VALF)\n"                                                       \
    "#endif\n"                                                                                     \
    "#define M_E 2.7182818284590452354\n"                                                          \
    "#define M_LOG2E 1.4426950408889634074\n"                                                      \
    "#define M_LOG10E 0.43429448190325182765\n"                                                    \
    "#define M_LN2 0.69314718055994530942\n"                                                       \
    "#define M_LN10 2.30258509299404568402\n"                                                      \
    "#define M_PI 3.14159265358979323846\n"                                                        \
    "#define M_PI_2 1.57079632679489661923\n"                                                      \
    "#define M_PI_4 0.78539816339744830962\n"                                                      \
    "#define M_1_PI 0.31830988618379067154\n"                                                      \
    "#define M_2_PI 0.63661977236758134308\n"                                                      \
    "#define M_2_SQRTPI 1.12837916709551257390\n"                                                  \
    "#define M_SQRT2 1.41421356237309504880\n"                                                     \
    "#define M_SQRT1_2 0.70710678118654752440\n"

#define CMATH                                                                                      \
    "#include <math.h>\n"                                                                          \
    "namespace std {\n"                                                                            \
    "using ::abs; using ::fabs; using ::fmin; using ::fmax; using ::fma; using ::fmod;\n"          \
    "using ::sqrt; using ::pow; using ::exp; using ::exp2; using ::log; using ::log2;\n"           \
    "using ::sin; using ::cos; using ::tan; using ::atan2; using ::tanh; using ::erf;\n"           \
    "using ::floor; using ::ceil; using ::round; using ::isnan; using ::isinf;\n"                  \
    "}\n"

#define CSTDDEF "namespace std { using ::size_t; using ::ptrdiff_t; }\n"

#define CUDA_H                                                                                     \
    "#include <stdint.h>\n"                                                                        \
    "#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)\n"

// The real one also has the device-wide algorithms (cub::Device*), which NVRTC cannot compile.
#define CUB_CUH                                                                                    \
    "#include <float.h>\n"                                                                         \
    "#include <limits.h>\n"                                                                        \
    "#include <math.h>\n"                                                                          \
    "#include <stdint.h>\n"                                                                        \
    "#include <cub/block/block_adjacent_difference.cuh>\n"                                         \
    "#include <cub/block/block_discontinuity.cuh>\n"                                               \
    "#include <cub/block/block_exchange.cuh>\n"                                                    \
    "#include <cub/block/block_histogram.cuh>\n"                                                   \
    "#include <cub/block/block_load.cuh>\n"                                                        \
    "#include <cub/block/block_merge_sort.cuh>\n"                                                  \
    "#include <cub/block/block_radix_rank.cuh>\n"                                                  \
    "#include <cub/block/block_radix_sort.cuh>\n"                                                  \
    "#include <cub/block/block_reduce.cuh>\n"                                                      \
    "#include <cub/block/block_scan.cuh>\n"                                                        \
    "#include <cub/block/block_store.cuh>\n"                                                       \
    "#include <cub/warp/warp_exchange.cuh>\n"                                                      \
    "#include <cub/warp/warp_load.cuh>\n"                                                          \
    "#include <cub/warp/warp_merge_sort.cuh>\n"                                                    \
    "#include <cub/warp/warp_reduce.cuh>\n"                                                        \
    "#include <cub/warp/warp_scan.cuh>\n"                                                          \
    "#include <cub/warp/warp_store.cuh>\n"                                                         \
    "#include <cub/thread/thread_load.cuh>\n"                                                      \
    "#include <cub/thread/thread_operators.cuh>\n"                                                 \
    "#include <cub/thread/thread_reduce.cuh>\n"                                                    \
    "#include <cub/thread/thread_scan.cuh>\n"                                                      \
    "#include <cub/thread/thread_store.cuh>\n"

void add_standard_headers(Words *names, Words *texts) {
    static const struct {
        const char *name, *text;
    } HEADERS[] = {
        {"stdint.h", STDINT_H},
        {"cstdint", CSTDINT},
        {"inttypes.h", "#include <stdint.h>\n"},
        {"limits.h", LIMITS_H},
        {"climits", "#include <limits.h>\n"},
        {"float.h", FLOAT_H},
        {"cfloat", "#include <float.h>\n"},
        {"math.h", MATH_H},
        {"cmath", CMATH},
        {"stddef.h", ""},
        {"cstddef", CSTDDEF},
        {"stdio.h", ""},
        {"cstdio", ""},
        {"stdlib.h", ""},
        {"cstdlib", ""},
        {"string.h", ""},
        {"cstring", ""},
        {"assert.h", ""},
        {"cassert", ""},
        {"stdbool.h", ""},
        {"cuda.h", CUDA_H},
        {"cub/cub.cuh", CUB_CUH},
    };
    for (size_t i = 0; i < LENGTH(HEADERS); i++) {
        LIST_PUSH(*names, HEADERS[i].name);
        LIST_PUSH(*texts, HEADERS[i].text);
    }
}
