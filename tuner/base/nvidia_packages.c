#include "base/nvidia_packages.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"

char *nvidia_packages_find(Arena *arena, const char *pattern) {
    const char *folder = getenv("TUNE_NVIDIA_PACKAGES");
    return folder && *folder ? path_find_under(arena, folder, pattern) : NULL;
}

void *nvidia_packages_open(Arena *arena, const char *library) {
    const char *path =
        nvidia_packages_find(arena, arena_format(arena, "*/{lib,compute-sanitizer}/%s", library));
    return path ? dlopen(path, RTLD_NOW) : NULL;
}
