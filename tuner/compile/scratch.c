#include "compile/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "spec/options.h"

enum { LARGEST_OUTPUT = 1 << 30, LEAST_FREE_BYTES = 32 << 20 };

char *scratch_name(Arena *arena) {
    const char *parent = getenv("TMPDIR");
    // Without random bytes, the process and the time still tell folders apart.
    double now = clock_seconds();
    Hash noise = hash_bytes(hash_string(HASH_START, label_count(getpid()).text), &now, sizeof now);
    (void)!getrandom(&noise, sizeof noise, 0);
    return arena_format(arena, "%s/tune-%.16s", parent && *parent ? parent : "/tmp",
                        hash_label(noise).text);
}

bool scratch_create(Arena *arena, const char *folder, const Bundle *bundle, Error *error) {
    if (mkdir(folder, 0700) != 0)
        return FAIL(error, "cannot create %s: %s; set TMPDIR", folder, strerror(errno));
    for (int i = 0; i < bundle->header_count; i++)
        if (!scratch_write(arena, folder, bundle->names[i], bundle->texts[i], error)) return false;
    return true;
}

int64_t scratch_free_bytes(Arena *arena, const char *folder) {
    struct statvfs disk;
    if (statvfs(path_folder(arena, folder), &disk) != 0 || !disk.f_blocks) return INT64_MAX;
    return (int64_t)(disk.f_bavail * disk.f_frsize);
}

bool scratch_check_space(Arena *arena, const char *folder, Error *error) {
    int64_t bytes = scratch_free_bytes(arena, folder);
    return bytes >= LEAST_FREE_BYTES ||
           FAIL(error, "nvcc failed, and %s has only %s bytes free; make room, or set TMPDIR",
                path_folder(arena, folder), label_count(bytes).text);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void scratch_remove(const char *folder) {
    // A program that has just been killed may still finish creating one file.
    for (int attempt = 0; attempt < 3 && access(folder, F_OK) == 0; attempt++)
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_write(Arena *arena, const char *folder, const char *name, const char *text,
                          Error *error) {
    const char *path = path_join(arena, folder, name);
    if (file_replace(path, text, strlen(text), WRITE_QUICK, error)) return path;
    error_set(error, ERROR_INPUT, "%s; check the space in TMPDIR", error->message);
    return NULL;
}

// nvcc resolves the path of a .cu file and gives it to a shell unescaped, so it is not told one.
void scratch_add_input(Arena *arena, Words *command, const char *path) {
    if (!ends_with(path, ".cu")) {
        LIST_PUSH(*command, path);
        return;
    }
    LIST_PUSH(*command, arena_format(arena, OPTION_INCLUDE_FILE "%s", path));
    LIST_PUSH(*command, "-x=cu");
    LIST_PUSH(*command, "/dev/null");
}

// nvcc splits paths at commas, and quotes them wrongly for the shell that runs its tools. So a
// folder with such a name is opened, and named by its descriptor.
static const char *plain_folder(Arena *arena, const char *folder) {
    if (!strpbrk(folder, " \t\n\"'`$\\,;&|<>()[]{}*?#~")) return folder;
    int fd = open(folder, O_PATH | O_DIRECTORY);
    return arena_format(arena, "/proc/self/fd/%d", fd); // if that failed, a missing folder too
}

static const char *with_plain_path(Arena *arena, const char *word, const char *scratch) {
    if (starts_with(word, OPTION_INCLUDE_FOLDER))
        return arena_format(arena, "-I%s", plain_folder(arena, word + strlen("-I")));
    size_t flag = starts_with(word, OPTION_INCLUDE_FILE) ? strlen(OPTION_INCLUDE_FILE) : 0;
    if (!starts_with(word, scratch) && !(flag && file_exists(word + flag))) return word;
    const char *folder = plain_folder(arena, path_folder(arena, word + flag));
    return arena_format(arena, "%.*s%s", (int)flag, word,
                        path_join(arena, folder, path_name(word + flag)));
}

static void become_program(const char **argv, const char *folder, int log) {
    Arena arena = {0};
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    close(CHILD_SOCKET);
    dup2(log, STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    for (int i = 1; argv[i]; i++) argv[i] = with_plain_path(&arena, argv[i], folder);
    setenv("TMPDIR", plain_folder(&arena, folder), 1);
    setenv("LC_ALL", "C", 1); // the log is searched for "error"
    execv(argv[0], (char *const *)argv);
    perror(argv[0]);
    _exit(127);
}

// The program stays in this process's group, so that the parent's kill reaches all that it starts.
// Should the parent itself be killed, this process lives just long enough to do the same.
// Returns as waitpid() does, or -1 with errno set.
static int run_to_end(const char **argv, const char *folder, int log) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGHUP);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);

    pid_t parent = getppid(), pid = fork();
    if (pid == 0) become_program(argv, folder, log);
    int status = -1;
    while (pid > 0 && getppid() == parent && waitpid(pid, &status, WNOHANG) == 0)
        sigwaitinfo(&awaited, NULL);
    if (getppid() != parent) {
        scratch_remove(folder);
        kill(0, SIGKILL);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return status;
}

CompileResult scratch_run(Arena *arena, const char *folder, Words *command, const char *output) {
    const char *program = path_name(command->items[0]);
    output = path_join(arena, folder, output);
    LIST_PUSH(*command, "-o");
    LIST_PUSH(*command, output);
    LIST_PUSH(*command, NULL);
    arena_adopt(arena, command->items, free);
    int log = memfd_create("log", MFD_CLOEXEC); // a full disk must not lose the words that say so
    int status = log < 0 ? -1 : run_to_end(command->items, folder, log);
    if (status < 0) {
        const char *why = arena_format(arena, "cannot run %s: %s", program, strerror(errno));
        close(log);
        return result_fault(why);
    }

    Text contents = {0};
    Error error;
    bool was_read = file_read(status == 0 ? output : label_format("/proc/self/fd/%d", log).text,
                              LARGEST_OUTPUT, &contents, &error);
    close(log);
    if (status != 0 && (!contents.length || WIFSIGNALED(status)))
        text_printf(&contents, "%s ended with %s\n", program, child_describe_end(status).text);
    size_t size = contents.length;
    const char *bytes = text_finish(&contents, arena);
    if (!was_read) return result_fault(arena_string(arena, error.message));
    if (status != 0) return (CompileResult){.state = RESULT_REFUSED, .log = bytes};
    return (CompileResult){.state = RESULT_BUILT, .image = bytes, .image_size = size};
}
