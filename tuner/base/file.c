#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool file_read(const char *path, size_t limit, Text *contents, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return FAIL(error, "%s: %s", path, strerror(errno));

    struct stat status;
    size_t total = fstat(fd, &status) == 0 && (size_t)status.st_size > limit ? limit + 1 : 0;
    char chunk[1 << 16];
    ssize_t count = 0;
    text_extend(contents, 0);
    while (total <= limit && (count = read(fd, chunk, sizeof chunk)) > 0) {
        text_append_bytes(contents, chunk, count);
        total += count;
    }
    int cause = errno;
    close(fd);
    if (count < 0) return FAIL(error, "%s: %s", path, strerror(cause));
    if (total > limit)
        return FAIL(error, "%s: larger than the limit of %s bytes", path, label_count(limit).text);
    return true;
}

bool write_all(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)data + done, size - done);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) done += count;
    }
    return true;
}

static bool write_and_rename(const char *draft, const char *path, const void *data, size_t size,
                             WriteMode mode) {
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) return false;
    struct stat old;
    if (stat(path, &old) == 0) fchmod(fd, old.st_mode); // some file systems have no modes
    bool written = write_all(fd, data, size) && (mode == WRITE_QUICK || fsync(fd) == 0);
    return close(fd) == 0 && written && rename(draft, path) == 0;
}

// Renaming over /dev/stdout or a pipe would replace it.
static bool write_in_place(const char *path, const void *data, size_t size, Error *error) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool written = fd >= 0 && write_all(fd, data, size);
    if (!written) error_set(error, ERROR_INPUT, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0) close(fd);
    return written;
}

bool file_replace(const char *path, const void *data, size_t size, WriteMode mode, Error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_in_place(path, data, size, error);

    Arena arena = {0};
    char *target = path_real(&arena, path); // a link stays a link
    const char *final = target ? target : path;
    char *folder = path_folder(&arena, final);
    char *draft = arena_format(&arena, "%s/.%s.%d.tmp", folder, path_name(final), (int)getpid());

    bool ok = folder_create(folder, error);
    if (ok && !write_and_rename(draft, final, data, size, mode)) {
        ok = FAIL(error, "cannot write %s: %s", path, strerror(errno));
        unlink(draft);
    }
    arena_free(&arena);
    return ok;
}

bool folder_create(const char *path, Error *error) {
    if (mkdir(path, 0777) == 0 || errno == EEXIST) return true;
    if (errno == ENOENT && strchr(path, '/')) {
        Arena arena = {0};
        bool has_parent = folder_create(path_folder(&arena, path), error);
        arena_free(&arena);
        if (!has_parent) return false;
        if (mkdir(path, 0777) == 0 || errno == EEXIST) return true;
    }
    return FAIL(error, "cannot create the folder %s: %s", path, strerror(errno));
}

static bool is_folder(const char *path, const struct dirent *name) {
    struct stat status;
    if (name->d_type != DT_UNKNOWN) return name->d_type == DT_DIR;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char **files_below(Arena *arena, const char *suffix, size_t most_names) {
    LIST(const char *) folders = {0}, files = {0};
    LIST_PUSH(folders, ".");
    for (size_t next = 0, seen = 0; next < folders.count && seen < most_names; next++) {
        struct dirent **names = NULL;
        int count = scandir(folders.items[next], &names, NULL, alphasort);
        for (int i = 0; i < count; free(names[i++]), seen++) {
            if (names[i]->d_name[0] == '.') continue;
            const char *path = path_join(arena, folders.items[next], names[i]->d_name);
            if (is_folder(path, names[i]))
                LIST_PUSH(folders, path);
            else if (ends_with(path, suffix) && file_exists(path))
                LIST_PUSH(files, path);
        }
        free(names);
    }
    free(folders.items);
    LIST_PUSH(files, NULL);
    return arena_adopt(arena, files.items, free);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_stem(Arena *arena, const char *path) {
    char *stem = arena_string(arena, path_name(path));
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem) *dot = '\0';
    return stem;
}

char *path_folder(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash) return arena_string(arena, ".");
    return arena_format(arena, "%.*s", slash == path ? 1 : (int)(slash - path), path);
}

char *path_join(Arena *arena, const char *folder, const char *path) {
    if (path[0] == '/' || strcmp(folder, ".") == 0) return arena_string(arena, path);
    return arena_format(arena, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", path);
}

char *path_real(Arena *arena, const char *path) {
    return arena_adopt(arena, realpath(path, NULL), free);
}

char *path_relative(Arena *arena, const char *from_folder, const char *to) {
    size_t common = 0;
    for (size_t i = 0; from_folder[i] && from_folder[i] == to[i]; i++)
        if (to[i] == '/') common = i + 1;
    Text path = {0};
    for (const char *c = from_folder + common; *c; c++)
        if (*c == '/') text_append(&path, "../");
    text_append(&path, to + common);
    return text_finish(&path, arena);
}

char *path_of_program(Arena *arena) {
    char *path = path_real(arena, "/proc/self/exe");
    return path ? path : arena_string(arena, "/proc/self/exe");
}

char *path_of_shipped_data(Arena *arena) {
    // The program is PREFIX/bin/tune when installed, and CHECKOUT/build/tune when not.
    char *root = path_folder(arena, path_folder(arena, path_of_program(arena)));
    char *installed = path_join(arena, root, "share/tune");
    return access(installed, F_OK) == 0 ? installed : root;
}

char *path_find_under(Arena *arena, const char *folder, const char *pattern) {
    glob_t found;
    char *path = NULL;
    if (glob(path_join(arena, folder, pattern), GLOB_BRACE, NULL, &found) == 0)
        path = arena_string(arena, found.gl_pathv[0]);
    globfree(&found);
    return path;
}

typedef struct {
    void *start;
    size_t bytes;
} Mapping;

static void unmap(void *object) {
    const Mapping *mapping = object;
    munmap(mapping->start, mapping->bytes);
}

const void *file_map(Arena *arena, const char *path, size_t *bytes, Error *error) {
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const void *start = MAP_FAILED;
    if (fd >= 0 && fstat(fd, &status) == 0) {
        *bytes = status.st_size;
        start = *bytes ? mmap(NULL, *bytes, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0) : "";
    }
    if (start == MAP_FAILED) error_set(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
    if (fd >= 0) close(fd);
    if (start == MAP_FAILED) return NULL;
    if (*bytes)
        arena_adopt(arena, arena_copy(arena, &(Mapping){(void *)start, *bytes}, sizeof(Mapping)),
                    unmap);
    return start;
}
