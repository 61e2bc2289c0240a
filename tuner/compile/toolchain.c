#include "compile/toolchain.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/nvidia_packages.h"
#include "base/process.h"

static const char *real_if_found(Arena *arena, const char *path) {
    return path ? path_real(arena, path) : NULL;
}

// Toolkits from NVIDIA, conda and Linux distributions are each laid out differently.
static const char *find_nvrtc(Arena *arena, const char *home) {
    const char *pattern = "{lib64,lib,targets/*/lib,lib/*-linux-gnu}/libnvrtc.so{,.[0-9]*}";
    return home && *home ? real_if_found(arena, path_find_under(arena, home, pattern)) : NULL;
}

static const char *nvcc_under(Arena *arena, const char *home) {
    const char *path = home && *home ? path_join(arena, home, "bin/nvcc") : NULL;
    return path && file_exists(path) ? path : NULL;
}

static const char *find_home(Arena *arena, const char *named, const char *nvcc) {
    nvcc = real_if_found(arena, nvcc);
    const char *homes[] = {named,
                           nvcc ? path_folder(arena, path_folder(arena, nvcc)) : NULL,
                           TUNE_CUDA_HOME,
                           path_join(arena, path_of_shipped_data(arena), "cuda"),
                           "/usr/local/cuda",
                           nvidia_packages_find(arena, "{cu[0-9]*,cuda_nvrtc}")};
    for (size_t i = 0; i < LENGTH(homes); i++)
        if (find_nvrtc(arena, homes[i])) return homes[i];
    return TUNE_CUDA_HOME;
}

// A program's first page holds its build ID and its layout. Unlike its date, that is the same on
// every node of a cluster.
static void append_identity(Text *text, const char *path) {
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) return;
    char page[4096];
    ssize_t count = read(fd, page, sizeof page);
    off_t size = lseek(fd, 0, SEEK_END);
    close(fd);
    Hash hash = hash_bytes(hash_bytes(HASH_START, &size, sizeof size), page, count > 0 ? count : 0);
    text_printf(text, "%s%s %s", text->length ? ", " : "", path_name(path),
                hash_label(hash).text + 20);
}

static const char *identify(Arena *arena, const Toolchain *toolchain, Compiler compiler) {
    static const char *const VARIABLES[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                            "NVCC_CCBIN"};
    Text text = {0};
    if (compiler != COMPILER_NVCC) append_identity(&text, toolchain->nvrtc);
    if (compiler != COMPILER_NVRTC) append_identity(&text, toolchain->nvcc);
    append_identity(&text, toolchain->host);
    for (size_t i = 0; compiler != COMPILER_NVRTC && i < LENGTH(VARIABLES); i++) {
        const char *value = getenv(VARIABLES[i]);
        if (value) text_printf(&text, ", %s=%s", VARIABLES[i], value);
    }
    return text_finish(&text, arena);
}

Toolchain toolchain_find(Arena *arena, const Spec *spec) {
    const char *named = getenv("CUDA_HOME");
    Toolchain toolchain = {.nvcc = nvcc_under(arena, named)};
    if (!toolchain.nvcc) toolchain.nvcc = program_find(arena, "nvcc");
    toolchain.home = find_home(arena, named, toolchain.nvcc);
    if (!toolchain.nvcc) toolchain.nvcc = nvcc_under(arena, toolchain.home);
    toolchain.nvrtc = find_nvrtc(arena, toolchain.home);
    const char *header =
        path_find_under(arena, toolchain.home, "{.,targets/*,../cuda_runtime}/include/cuda_fp16.h");
    toolchain.include = header ? real_if_found(arena, path_folder(arena, header))
                               : path_join(arena, toolchain.home, "include");

    if (spec->reference.kind == REFERENCE_HOST) {
        const char *source = spec->reference.source;
        toolchain.host = ends_with(source, ".cu")
                             ? toolchain.nvcc
                             : program_find(arena, ends_with(source, ".c") ? "cc" : "c++");
    }
    toolchain.identity = identify(arena, &toolchain, spec->compiler);
    return toolchain;
}
