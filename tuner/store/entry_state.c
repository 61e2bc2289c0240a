#include "store/entry_state.h"

#include <string.h>

#include "model/arch.h"
#include "spec/fingerprint.h"
#include "spec/spec_file.h"

SizedSpec entry_sized_spec(Arena *arena, const Spec *spec, const ConfigEntry *entry) {
    int64_t most_shared = 0;
    for (int i = 0; i < spec->layout.step_count; i++)
        if (entry->config.shapes[i].shared > most_shared)
            most_shared = entry->config.shapes[i].shared;
    Device device = arch_device(entry->device, entry->arch, entry->sm_count, most_shared);
    return (SizedSpec){spec, entry->size, arena_copy(arena, &device, sizeof device)};
}

static bool lists(const SizedSpec *sized, const Expr *choices, const Value *params,
                  const Shape *shape, int64_t value) {
    Arena arena = {0};
    Error ignored;
    Value list;
    Bindings bindings = sized_bind(sized, params, shape);
    bool found = expr_evaluate(choices, bindings.slots, &arena, &list, &ignored) &&
                 (list.kind == VALUE_LIST ? value_in_list(value_int(value), list)
                                          : value_equal(list, value_int(value)));
    arena_free(&arena);
    return found;
}

static bool check_params(Arena *arena, const Spec *spec, const Value *params, Error *error) {
    for (int i = 0; i < spec->layout.param_count; i++) {
        if (value_in_list(params[i], spec->params[i].listed)) continue;
        Text value = {0};
        value_append(&value, params[i]);
        return FAIL(error, "%s=%s is not among the spec's values", spec->layout.param_names[i],
                    text_finish(&value, arena));
    }
    return true;
}

static bool check_choices(const SizedSpec *sized, const Step *step, const Value *params,
                          const Shape *shape, Error *error) {
    if (step->cluster[0] && !shape->cluster[0]) return FAIL(error, "it lacks the spec's cluster");
    for (int axis = 0; axis < 3; axis++) {
        const Expr *blocks = step->block[axis], *clusters = step->cluster[axis];
        if (blocks ? !lists(sized, blocks, params, shape, shape->block[axis])
                   : axis >= step->axis_count && shape->block[axis] != 1)
            return FAIL(error, "the spec does not allow block %s", axes_label(shape->block).text);
        if (clusters ? !lists(sized, clusters, params, shape, shape->cluster[axis])
                     : shape->cluster[axis] != (step->cluster[0] != NULL))
            return FAIL(error, "the spec does not allow cluster %s",
                        axes_label(shape->cluster).text);
    }
    return true;
}

// A capture lists no choices, and its winner may have other threads than its size.
static bool check_captured(Arena *arena, const Spec *spec, const ConfigEntry *entry, Error *error) {
    if (!entry->origin) return FAIL(error, "it lacks its \"captured\" key");
    Size size = shape_size(&entry->origin->baseline);
    Spec alone = *spec;
    alone.steps = arena_copy(arena, spec->steps, sizeof *spec->steps);
    alone.steps->is_cooperative = entry->origin->is_cooperative;
    SizedSpec sized = entry_sized_spec(arena, &alone, entry);
    if (!launch_check(&sized, entry->config, error)) return false;
    return (!entry->was_edited && size_equal(&size, &entry->size)) ||
           FAIL(error, ENTRY_EDITED_REASON);
}

static bool check_own_launch(Arena *arena, const Spec *spec, const ConfigEntry *entry,
                             Error *error) {
    if (spec->is_captured) return check_captured(arena, spec, entry, error);
    SizedSpec sized = entry_sized_spec(arena, spec, entry);
    Config config = entry->config, derived;
    if (entry->is_baseline) return launch_check_limits(&sized, config, error);
    if (!check_params(arena, spec, config.params, error) || !launch_check(&sized, config, error) ||
        !launch_resize(arena, &sized, config, &entry->size, &derived, error))
        return false;
    for (int i = 0; i < spec->layout.step_count; i++) {
        const Shape *has = &config.shapes[i], *needs = &derived.shapes[i];
        if (!check_choices(&sized, &spec->steps[i], config.params, has, error)) return false;
        if (memcmp(has->grid, needs->grid, sizeof has->grid) != 0)
            return FAIL(error, "its grid is %s, but the spec gives %s", axes_label(has->grid).text,
                        axes_label(needs->grid).text);
        if (has->shared != needs->shared)
            return FAIL(error, "it has %s bytes of shared memory, but the spec gives %s",
                        label_count(has->shared).text, label_count(needs->shared).text);
    }
    return true;
}

static bool check_launch(Arena *arena, const Spec *spec, const ConfigEntry *entry, Error *error) {
    for (int i = 0; i <= entry->alternative_count; i++)
        if (!check_own_launch(arena, spec, config_entry_choice(entry, i), error))
            return i && FAIL_WITHIN(error, "alternatives[%d]", i - 1);
    return true;
}

bool entry_is_legal(const Spec *spec, const ConfigEntry *entry) {
    Arena arena = {0};
    Error ignored;
    bool is_legal = !entry->misfit && check_launch(&arena, spec, entry, &ignored);
    arena_free(&arena);
    return is_legal;
}

// Other code needs other evidence, so a stale entry cannot be refreshed.
static EntryFinding judge_captured(Arena *arena, const Spec *spec, const ConfigEntry *entry) {
    const Capture *capture = spec->capture;
    EntryFinding verdict = {.state = ENTRY_OK};
    Error error;
    if (!check_captured(arena, spec, entry, &error))
        return (EntryFinding){ENTRY_ILLEGAL, .reason = arena_string(arena, error.message)};
    if (capture && config_entry_code_differs(entry, capture))
        verdict = (EntryFinding){ENTRY_STALE, .reason = "the kernel's code has changed"};
    else if (!capture)
        verdict.reason = "its capture is gone, so the kernel's code could not be compared";
    else if (capture->arch != entry->arch)
        verdict.reason = arena_format(
            arena, "its capture is for sm_%d, so the kernel's code could not be compared",
            capture->arch);
    if (capture && capture->arch == entry->arch)
        verdict.fingerprint = capture_fingerprint(capture->code, capture->kernel);
    return verdict;
}

// What a kernel can reach is worked out for the listed values. A baseline's may name other code.
bool entry_fingerprint(const Spec *spec, const ConfigEntry *entry, Label *fingerprint,
                       Error *error) {
    bool is_listed = true;
    for (int i = 0; i <= entry->alternative_count; i++)
        for (int p = 0; p < spec->layout.param_count; p++) {
            const ConfigEntry *choice = config_entry_choice(entry, i);
            is_listed &= !choice->is_baseline ||
                         value_in_list(choice->config.params[p], spec->params[p].listed);
        }
    return (is_listed ? spec_fingerprint : spec_whole_fingerprint)(spec, &entry->size, fingerprint,
                                                                   error);
}

bool entry_serves(const Spec *spec, const ConfigEntry *entry, const Size *size) {
    if (!entry->range || entry->misfit) return size_equal(&entry->size, size);
    Arena arena = {0};
    bool serves = false;
    RangeParts parts = entry->range->parts;
    for (const RangePart *part = parts.items; part < parts.items + parts.count; part++)
        for (int i = 0; i < part->choice_count && size_range_contains(&part->sizes, size); i++) {
            const ConfigEntry *choice = config_entry_choice(entry, part->choices[i]);
            SizedSpec sized = entry_sized_spec(&arena, spec, choice);
            serves |=
                launch_resize(&arena, &sized, choice->config, size, &(Config){0}, &(Error){0});
        }
    arena_free(&arena);
    return serves;
}

EntryFinding entry_check(Arena *arena, const Spec *spec, const ConfigEntry *entry) {
    EntryFinding verdict = {.state = ENTRY_STALE, .reason = entry->misfit};
    Error error;
    if (entry->misfit) return verdict;
    if (spec->is_captured) return judge_captured(arena, spec, entry);
    if (!entry_fingerprint(spec, entry, &verdict.fingerprint, &error)) {
        verdict.reason = arena_string(arena, error.message);
        return verdict;
    }
    bool is_current = strcmp(entry->fingerprint, verdict.fingerprint.text) == 0 ||
                      spec_fingerprint_matches(spec, &entry->size, entry->fingerprint);
    bool is_legal = check_launch(arena, spec, entry, &error);
    const char *changed =
        arena_format(arena, "the spec or a file that it uses has changed%s",
                     spec->missing_header_advice ? spec->missing_header_advice : "");
    if (is_current) {
        verdict.state = is_legal ? ENTRY_OK : ENTRY_ILLEGAL;
        verdict.reason = is_legal ? NULL : arena_string(arena, error.message);
    } else {
        verdict.can_refresh = is_legal;
        verdict.reason =
            is_legal ? changed : arena_format(arena, "%s, and now %s", changed, error.message);
    }
    return verdict;
}
