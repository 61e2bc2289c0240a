#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/inputs.h"
#include "init/draft.h"
#include "spec/spec_file.h"

static const Option KERNEL_OPTION = {
    .name = "--kernel",
    .kind = OPTION_TEXT,
    .value_name = "NAME",
    .help = "which kernel, where the file has several",
};

static const Option SPEC_OPTION = {
    .name = "--output",
    .alias = "-o",
    .kind = OPTION_TEXT,
    .value_name = "FILE",
    .help = "the spec to write, ending in .json (default: FILE.json, beside the source)",
};

static const Option CAPTURE_OPTION = {
    .name = "--capture",
    .kind = OPTION_TEXT,
    .value_name = "DIR",
    .help =
        "take the arguments and the right answers from this capture; it may also follow FILE.cu",
};

// As a person would lay it out: a line for each key, and for each argument.
static void append_json(Text *text, const cJSON *json, int depth) {
    if (!json->child) return json_append(text, json);
    bool is_object = cJSON_IsObject(json),
         has_lines = !depth || (!is_object && cJSON_IsObject(json->child));
    text_append(text, is_object ? "{" : "[");
    for (const cJSON *item = json->child; item; item = item->next) {
        if (has_lines) text_printf(text, "\n%*s", 2 * depth + 2, "");
        if (is_object) text_printf(text, "\"%s\": ", item->string); // keys are identifiers
        append_json(text, item, depth + has_lines);
        if (item->next) text_append(text, has_lines ? "," : ", ");
    }
    if (has_lines) text_printf(text, "\n%*s", 2 * depth, "");
    text_append(text, is_object ? "}" : "]");
}

static bool create_file(const char *path, const char *text, Error *error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno == EEXIST)
        return FAIL(error,
                    "%s exists, and is left as it is; remove it, or name another file with -o",
                    path);
    if (fd < 0) return FAIL(error, "cannot write %s: %s", path, strerror(errno));
    bool written = write_all(fd, text, strlen(text));
    if (close(fd) == 0 && written) return true;
    int cause = errno;
    unlink(path);
    return FAIL(error, "cannot write %s: %s", path, strerror(cause));
}

static void print_checks(const char *heading, const char *checks) {
    if (*checks) printf("\n%s\n", heading);
    for (int length; *checks; checks += length + 1) {
        length = (int)strcspn(checks, "\n");
        printf("  %.*s\n", length, checks);
    }
}

static bool read_capture(const Arguments *arguments, const Capture **capture, Error *error) {
    const char *given = option_text(arguments, &CAPTURE_OPTION), *operand = arguments->operands[1];
    *capture = NULL;
    if (given && operand) return FAIL(error, "the capture is given twice");
    if (!given && !operand) return true;
    const Spec *spec = input_spec(arguments, given ? given : operand, false, error);
    if (!spec) return false;
    *capture = spec->capture;
    return spec->is_captured ||
           FAIL(error, "%s is not a capture; `tune capture -- PROGRAM` saves one", spec->path);
}

// A spec's paths start at its own folder. A source that is a link stays one.
static bool move_path(Arena *arena, cJSON *spec, const char *key, const char *folder,
                      Error *error) {
    const char *path = json_string(spec, key, NULL);
    if (!path) return true;
    const char *from = path_real(arena, folder), *to = path_real(arena, path_folder(arena, path));
    if (!from || !to) return FAIL(error, "cannot find the way from %s to %s", folder, path);
    const char *moved =
        path_relative(arena, path_join(arena, from, ""), path_join(arena, to, path_name(path)));
    cJSON_ReplaceItemInObjectCaseSensitive(spec, key, cJSON_CreateString(moved));
    return true;
}

static const char *choose_path(const Arguments *arguments, Error *error) {
    Arena *arena = arguments->arena;
    const char *source = arguments->operands[0], *path = option_text(arguments, &SPEC_OPTION);
    if (!path)
        return path_join(arena, path_folder(arena, source),
                         arena_format(arena, "%s.json", path_stem(arena, source)));
    if (ends_with(path, ".json") && strcmp(path_name(path), ".json") != 0) return path;
    error_set(error, ERROR_INPUT, "-o takes a file such as NAME.json, not '%s'", path);
    return NULL;
}

static bool run(const Arguments *arguments, Error *error) {
    Arena *arena = arguments->arena;
    const char *source = arguments->operands[0], *path = choose_path(arguments, error);
    if (!path) return false;
    const char *folder = path_folder(arena, path);
    Draft draft;
    const Capture *capture;
    if (!read_capture(arguments, &capture, error) ||
        !draft_spec(arena, source, option_text(arguments, &KERNEL_OPTION), capture, &draft,
                    error) ||
        !folder_create(folder, error) || !move_path(arena, draft.spec, "source", folder, error) ||
        !move_path(arena, draft.spec, "capture", folder, error))
        return false;
    Text json = {0};
    append_json(&json, draft.spec, 0);
    text_append(&json, "\n");
    const char *text = text_finish(&json, arena);
    if (!create_file(path, text, error)) return false;

    printf("Wrote %s for %s:\n\n%s", path, draft.kernel, text);
    print_checks("Check these guesses:", draft.doubts);
    print_checks("These are guesses too:", draft.other_guesses);
    Error fault;
    if (!spec_load(arena, path, &fault)) printf("\nFix this first:\n  %s\n", fault.message);
    printf("\nThen run: tune %s\n", shell_word(arena, path));
    return true;
}

const Command INIT_COMMAND = {
    .name = "init",
    .operands = "FILE.cu [CAPTURE]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "Write FILE.json, a first spec for a kernel of your own.",
    .details =
        "It reads the kernel's signature and body, guesses each buffer's role and count, the\n"
        "sizes and the threads, and lists every guess. A type that neither it nor the compiler\n"
        "can resolve is left to fill in. It needs no GPU, and never overwrites a file.\n\n"
        "  tune init saxpy.cu\n"
        "  tune init layers.cu --kernel gelu_forward -o gelu.json\n"
        "  tune init layers.cu --capture captures/app/NAME",
    .options = (const Option *const[]){&KERNEL_OPTION, &SPEC_OPTION, &CAPTURE_OPTION, NULL},
    .run = run,
};
