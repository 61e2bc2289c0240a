// Launches: the one kernel or the "steps" of a pipeline, and the "reference".
#include <stdlib.h>
#include <string.h>

#include "spec/native.h"

static const char *const STEP_KEYS[] = {"kernel", "args",    "threads",     "block", "grid",
                                        "shared", "cluster", "cooperative", NULL};

typedef struct {
    Visible visible;
    ListRule list_rule;
    const char *example;
} AxisRules;

static const AxisRules THREADS = {
    {SEE_ALL & ~SEE_GRID, "the grid is worked out from the threads"}, ONE_NUMBER, "[\"n\"]"};
static const AxisRules BLOCK = {
    {SEE_ALL & ~SEE_GRID & ~SEE_CLUSTER, "the block is chosen before the grid and any cluster"},
    ONE_OR_LIST,
    "[32, 8] for one shape or [[64, 128]] for two"};
static const AxisRules CLUSTER = {{SEE_ALL & ~SEE_GRID, "the cluster is chosen before the grid"},
                                  ONE_OR_LIST,
                                  "[2, 1] for one shape or [[1, 2, 4]] for three"};
static const AxisRules GRID = {
    {SEE_ALL, ""}, ONE_OR_LIST, "[\"rows\"], or else \"cover\" or \"stride\""};

// The first list to be read sets the number of axes, and the others must agree.
static bool read_axes(Reader *reader, Field field, const AxisRules *rules, int *axis_count,
                      const Expr *axes[3]) {
    if (!expect_list(reader, field, MAX_LIST_ITEMS, rules->example)) return false;
    int count = cJSON_GetArraySize(field.json);
    const char *remedy = rules->list_rule == ONE_OR_LIST
                             ? "; the choices for one axis go in a list of their own: [[64, 128]]"
                             : "";
    if (*axis_count && count != *axis_count)
        return FAIL_AT(reader, field, "needs one entry per axis, which makes %d, but has %d%s",
                       *axis_count, count, count > *axis_count ? remedy : "");
    if (count < 1 || count > 3)
        return FAIL_AT(reader, field, "needs one entry for each of 1 to 3 axes%s",
                       count ? remedy : "");
    *axis_count = count;
    FOR_EACH_ITEM(axis, reader, field) {
        const Expr **expr = &axes[axis.position];
        bool ok = rules->list_rule == ONE_OR_LIST
                      ? read_expressions(reader, axis.field, rules->visible, expr)
                      : read_expression(reader, axis.field, rules->visible, expr);
        if (!ok || !check_whole(reader, axis.field, *expr, 1, rules->list_rule)) return false;
    }
    return true;
}

static bool read_grid(Reader *reader, Field field, Step *step) {
    static const char *const MODES[] = {"cover", "stride", NULL};
    if (field.json && !cJSON_IsString(field.json)) {
        step->grid_mode = GRID_LISTED;
        return read_axes(reader, field, &GRID, &step->axis_count, step->grid);
    }
    int mode = step->grid_mode;
    if (!read_choice(reader, field, MODES, &mode)) return false;
    step->grid_mode = mode;
    return true;
}

// Changes only what `object` gives, so that a reference can start from what it inherits.
static bool read_launch(Reader *reader, Field object, Step *step) {
    Field threads = field_member(reader, object, "threads");
    Field block = field_member(reader, object, "block");
    Field cluster = field_member(reader, object, "cluster");
    Field shared = field_member(reader, object, "shared");
    if (threads.json && !read_axes(reader, threads, &THREADS, &step->axis_count, step->threads))
        return false;
    if (!read_grid(reader, field_member(reader, object, "grid"), step)) return false;
    if (!step->threads[0] && step->grid_mode != GRID_LISTED)
        return FAIL_AT(reader, threads,
                       "is missing; say how many threads each axis needs, like [\"n\"], or list "
                       "the \"grid\"");
    if (block.json && !read_axes(reader, block, &BLOCK, &step->axis_count, step->block))
        return false;
    if (cluster.json && !read_axes(reader, cluster, &CLUSTER, &step->axis_count, step->cluster))
        return false;
    if (!read_flag(reader, field_member(reader, object, "cooperative"), &step->is_cooperative))
        return false;
    return !shared.json ||
           (read_expression(reader, shared, (Visible){SEE_ALL, ""}, &step->shared) &&
            check_whole(reader, shared, step->shared, 0, ONE_NUMBER));
}

typedef struct {
    const char *name, *ending;
    Arg *whole_match, *ending_match;
    int ending_matches;
    LIST(const char *) names;
} ArgSearch;

static void search_args(ArgSearch *search, Arg *args, int count, bool are_members) {
    for (Arg *arg = args; arg < args + count && arg->is_member == are_members; arg++) {
        LIST_PUSH(search->names, arg->name);
        if (strcmp(arg->name, search->name) == 0) search->whole_match = arg;
        if (ends_with(arg->name, search->ending) && !search->ending_matches++)
            search->ending_match = arg;
        if (arg->members) search_args(search, arg->members, arg->member_count, true);
    }
}

// A member's path may leave out its start, as long as one member answers to it.
static Arg *find_arg(Reader *reader, Field field, const char *name) {
    ArgSearch search = {name, .ending = arena_format(reader->arena, ".%s", name)};
    search_args(&search, reader->spec->args, reader->spec->arg_count, false);
    Arg *found = search.whole_match           ? search.whole_match
                 : search.ending_matches == 1 ? search.ending_match
                                              : NULL;
    if (!found && search.ending_match)
        (void)FAIL_AT(reader, field, "several members are called '%.100s'; write a path, like '%s'",
                      name, search.ending_match->name);
    else if (!found)
        (void)FAIL_AT(reader, field, "'%.100s' is not among the spec's args%s", name,
                      suggest(name, search.names.items, search.names.count).text);
    free(search.names.items);
    return found;
}

// A member that is passed by itself joins the args.
static bool find_position(Reader *reader, Field field, const Arg *arg, int *position) {
    Spec *spec = reader->spec;
    for (*position = 0; *position < spec->arg_count; ++*position)
        if (strcmp(spec->args[*position].name, arg->name) == 0) return true;
    if (arg->length)
        return FAIL_AT(reader, field, "'%s' is an array, which only its struct can pass",
                       arg->name);
    if (spec->arg_count == MAX_ARGS)
        return FAIL_AT(reader, field, "more than the limit of %d args and symbols", MAX_ARGS);
    spec->args[spec->arg_count++] = *arg;
    return true;
}

// With no list, the step takes every arg. Only the host can be handed a symbol's values.
static bool read_arg_names(Reader *reader, Field list, bool is_host, Step *step) {
    const Spec *spec = reader->spec;
    int *args = arena_allocate(reader->arena, MAX_ARGS, sizeof *args);
    step->args = args;
    step->arg_count = 0;
    for (int i = 0; !list.json && i < spec->arg_count; i++)
        if (!spec->args[i].is_symbol && !spec->args[i].is_member) args[step->arg_count++] = i;
    if (list.json && !expect_list(reader, list, MAX_ARGS, "[\"dst\", \"n\"]")) return false;
    FOR_EACH_ITEM(item, reader, list) {
        const char *name;
        if (!read_string(reader, item.field, "\"dst\"", &name)) return false;
        const Arg *arg = find_arg(reader, item.field, name);
        if (!arg || !find_position(reader, item.field, arg, &args[step->arg_count++])) return false;
        if (arg->is_symbol && !is_host)
            return FAIL_AT(reader, item.field, "'%s' is a symbol, which no kernel is passed", name);
    }
    return true;
}

// The first "out" buffer that none of `steps` is passed, or NULL.
static const Arg *unwritten_output(const Spec *spec, const Step *steps, int count) {
    bool is_passed[MAX_REGIONS] = {0};
    for (int i = 0; i < count; i++) step_mark_regions(spec, &steps[i], is_passed);
    for (int i = 0; i < spec->buffer_count; i++) {
        const Arg *arg = spec->buffers[i];
        if (arg->role == ROLE_OUT && !arg->is_symbol && !is_passed[i]) return arg;
    }
    return NULL;
}

static bool read_step(Reader *reader, Field object, Field arg_names) {
    Step *step = &reader->spec->steps[reader->spec->layout.step_count++];
    Field kernel = field_member(reader, object, "kernel");
    return read_string(reader, kernel, "\"matmul\"", &step->kernel) &&
           read_arg_names(reader, arg_names, false, step) && read_launch(reader, object, step);
}

bool native_read_steps(Reader *reader, Field root) {
    Spec *spec = reader->spec;
    Field steps = field_member(reader, root, "steps");
    if (!steps.json) return read_step(reader, root, (Field){.key = "args"});

    for (const char *const *key = STEP_KEYS; *key; key++) {
        Field misplaced = field_member(reader, root, *key);
        if (misplaced.json && strcmp(*key, "args") != 0)
            return FAIL_AT(reader, misplaced, "cannot stand beside \"steps\"; move it into a step");
    }
    const char *example = "[{\"kernel\": \"add\", \"args\": [\"x\"], \"threads\": [\"n\"]}]";
    if (!expect_list(reader, steps, MAX_STEPS, example)) return false;
    if (!steps.json->child) return FAIL_AT(reader, steps, "is empty; write it like %s", example);
    spec->layout.is_pipeline = true;
    FOR_EACH_ITEM(item, reader, steps) {
        if (!expect_object(reader, item.field, "{\"kernel\": \"add\", \"threads\": [\"n\"]}") ||
            !expect_keys(reader, item.field, STEP_KEYS) ||
            !read_step(reader, item.field, field_member(reader, item.field, "args")))
            return false;
    }
    const Arg *unwritten = unwritten_output(spec, spec->steps, spec->layout.step_count);
    return !unwritten || FAIL_AT(reader, steps,
                                 "no step takes the output '%s'; add it to a "
                                 "step's \"args\"",
                                 unwritten->name);
}

static bool is_same_function(const char *a, const char *b) {
    size_t length = strcspn(a, "<");
    return length == strcspn(b, "<") && strncmp(a, b, length) == 0;
}

// A reference takes from the first step what it needs and does not give itself.
static void inherit_launch(const Step *first, const cJSON *given, Step *step) {
    bool is_the_kernel = is_same_function(first->kernel, step->kernel);
    if (is_the_kernel) {
        step->shared = first->shared;
        step->is_cooperative = first->is_cooperative;
        if (first->grid_mode == GRID_STRIDE) step->grid_mode = GRID_STRIDE;
    }
    if (json_member(given, "threads") || cJSON_IsArray(json_member(given, "grid"))) return;

    step->axis_count = first->axis_count;
    memcpy(step->threads, first->threads, sizeof step->threads);
    if (!first->threads[0]) {
        step->grid_mode = GRID_LISTED;
        memcpy(step->grid, first->grid, sizeof step->grid);
    }
    if (is_the_kernel || !first->threads[0]) memcpy(step->block, first->block, sizeof step->block);
    if (is_the_kernel) memcpy(step->cluster, first->cluster, sizeof step->cluster);
}

static bool read_reference_args(Reader *reader, Field object, bool is_host) {
    Step *step = &reader->spec->reference.step;
    Field list = field_member(reader, object, "args");
    if (!read_arg_names(reader, list, is_host, step)) return false;
    const Arg *unwritten = unwritten_output(reader->spec, step, 1);
    return !unwritten ||
           FAIL_AT(reader, list, "lacks the output '%s'; add it, or set its role to \"scratch\"",
                   unwritten->name);
}

static bool read_kernel_reference(Reader *reader, Field object) {
    Step *step = &reader->spec->reference.step;
    reader->spec->reference.kind = REFERENCE_KERNEL;
    Field source = field_member(reader, object, "source");
    if (source.json)
        return FAIL_AT(reader, source,
                       "a reference kernel lives in the spec's own source; remove this, or name a "
                       "host \"function\" in place of \"kernel\"");
    if (!expect_keys(reader, object, STEP_KEYS) ||
        !read_string(reader, field_member(reader, object, "kernel"), "\"plain\"", &step->kernel))
        return false;
    inherit_launch(&reader->spec->steps[0], object.json, step);
    if (!read_reference_args(reader, object, false) || !read_launch(reader, object, step))
        return false;
    // It is never tuned, so it strides only where it must, to stay resident.
    if (step->grid_mode == GRID_STRIDE && !step->is_cooperative) step->grid_mode = GRID_COVER;
    return true;
}

static bool read_host_reference(Reader *reader, Field object) {
    static const char *const KEYS[] = {"source", "function", "args", NULL};
    Reference *reference = &reader->spec->reference;
    reference->kind = REFERENCE_HOST;
    return expect_keys(reader, object, KEYS) &&
           read_path(reader, field_member(reader, object, "source"), "\"reference.c\"",
                     &reference->source) &&
           read_string(reader, field_member(reader, object, "function"), "\"plain\"",
                       &reference->step.kernel) &&
           read_reference_args(reader, object, true);
}

static bool read_file_reference(Reader *reader, Field object) {
    static const char *const KEYS[] = {"files", NULL};
    Spec *spec = reader->spec;
    spec->reference.kind = REFERENCE_FILES;
    Field files = field_member(reader, object, "files");
    if (!expect_keys(reader, object, KEYS) || !expect_object(reader, files, "{\"c\": \"c.npy\"}"))
        return false;
    FOR_EACH_ITEM(file, reader, files) {
        Arg *arg = find_arg(reader, files, file.field.json->string);
        if (!arg) return false;
        if (!arg_is_compared(arg))
            return FAIL_AT(reader, file.field,
                           "is no output; set its role to \"out\" or \"inout\"");
        if (!native_read_data_file(reader, file.field, &arg->expected)) return false;
    }
    for (int i = 0; i < spec->buffer_count && !spec->follows_kernel_tuner; i++)
        if (arg_is_compared(spec->buffers[i]) && !spec->buffers[i]->expected.file)
            return FAIL_AT(reader, files,
                           "lacks the output '%s'; add its file, or set its role to \"scratch\"",
                           spec->buffers[i]->name);
    return true;
}

static bool read_socket_reference(Reader *reader, Field object) {
    static const char *const KEYS[] = {"socket", NULL};
    Reference *reference = &reader->spec->reference;
    reference->kind = REFERENCE_SOCKET;
    return expect_keys(reader, object, KEYS) &&
           read_path(reader, field_member(reader, object, "socket"), "\"reference.socket\"",
                     &reference->socket);
}

bool native_read_reference(Reader *reader, Field field) {
    static const char *const KEYS[] = {"kernel", "source",  "function",    "files",
                                       "args",   "threads", "block",       "grid",
                                       "shared", "cluster", "cooperative", NULL};
    const char *forms = "{\"kernel\": K}, {\"source\": \"reference.c\", \"function\": F} or "
                        "{\"files\": {ARG: \"x.npy\"}}";
    if (!field.json) return true;
    if (json_member(field.json, "socket")) return read_socket_reference(reader, field);
    if (!expect_object(reader, field, forms) || !expect_keys(reader, field, KEYS)) return false;
    bool is_kernel = json_member(field.json, "kernel"), is_files = json_member(field.json, "files");
    bool is_host =
        json_member(field.json, "function") || (!is_kernel && json_member(field.json, "source"));
    if (is_kernel + is_host + is_files != 1)
        return FAIL_AT(reader, field, "must be exactly one of %s", forms);
    if (is_kernel) return read_kernel_reference(reader, field);
    return is_host ? read_host_reference(reader, field) : read_file_reference(reader, field);
}
