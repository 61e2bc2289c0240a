#include "source/standard_names.h"

#include <fnmatch.h>
#include <string.h>

// The lists here decide what a fingerprint covers, so a change to one can make configs stale.
static const char PATTERNS[] =
    "assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h limits.h locale.h math.h "
    "setjmp.h signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h "
    "stdlib.h string.h time.h wchar.h "
    "dirent.h dlfcn.h fcntl.h getopt.h glob.h malloc.h memory.h pthread.h strings.h unistd.h "
    "sys/*.h arpa/*.h netinet/*.h *intrin.h windows.h winsock2.h omp.h mpi.h "
    "cuda.h cuda/* cuda_awbarrier*.h cuda_bf16.h cuda_fp[0-9]*.h cuda_pipeline*.h "
    "cuda_profiler_api.h cuda_runtime*.h cudaTypedefs.h cooperative_groups.h cooperative_groups/* "
    "cub/* thrust/* mma.h cuComplex.h builtin_types.h device_functions.h device_types.h "
    "device_launch_parameters.h driver_types.h math_constants.h vector_functions.h vector_types.h "
    "cublas.h cublas_v2.h cublasLt.h cudnn*.h cufft.h curand.h curand_kernel.h cusolver??.h "
    "cusparse.h nccl.h nvml.h nvrtc.h nvToolsExt.h nvtx3/* ";

bool names_standard_header(const Include *include) {
    if (include->length < 2) return false;
    Label name = label_format("%.*s", include->length - 2, include->operand + 1);
    if (*include->operand == '<' && !strpbrk(name.text, "./")) return true; // C++'s, as <vector>
    for (const char *at = PATTERNS; *at; at = strchr(at, ' ') + 1)
        if (fnmatch(label_format("%.*s", (int)strcspn(at, " "), at).text, name.text, 0) == 0)
            return true;
    return false;
}

bool macro_configures_toolkit(const char *name) {
    static const char *const PREFIXES[] = {"_",     "NDEBUG",  "CUDA_",      "CUB_",
                                           "CCCL_", "THRUST_", "LIBCUDACXX_"};
    for (size_t i = 0; i < LENGTH(PREFIXES); i++)
        if (starts_with(name, PREFIXES[i])) return true;
    return false;
}
