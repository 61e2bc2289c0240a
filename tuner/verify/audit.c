#include "verify/audit.h"

#include "verify/audit_check.h"
#include "verify/baseline.h"

void audit_adopt_failure(Audited *audited, const Trial *trial, const char *context) {
    if (trial->status == STATUS_OK) return;
    trial_fail(audited->trial, trial->status, arena_string(audited->arena, trial->cause),
               arena_format(audited->arena, "%s%s", context, trial->reason));
    audited->trial->dissents = trial->dissents;
}

void audit_warn(Audited *audited, const char *warning) {
    Audit *audit = audited->audit;
    if (warning && audit->warning_count < MAX_AUDIT_WARNINGS)
        audit->warnings[audit->warning_count++] = arena_string(audited->arena, warning);
}

static bool check_other_inputs(Audited *audited, Error *error) {
    Verdict verdict;
    if (!audit_case_verify(&audited->tuned, (Request){0}, &verdict, error)) return false;
    memcpy(audited->kernels, verdict.result.kernels, sizeof audited->kernels);
    audit_adopt_failure(audited, &verdict.trial, "");
    return true;
}

static bool always(const Audited *audited) {
    (void)audited;
    return true;
}

static bool uses_shared_memory(const Audited *audited) {
    return launch_uses_shared_memory(&audited->tuned.runnable.launch, audited->kernels);
}

// Right answers from files hold for one set of inputs only.
static bool has_free_inputs(const Audited *audited) {
    const Workload *workload = &audited->tuned.runnable.workload;
    bool has_random = false;
    for (int i = 0; i < workload->count; i++)
        has_random |= workload->regions[i].initial.kind == CONTENTS_RANDOM;
    return has_random && verifier_test_case(audited->tuned.verifier)->oracle.launch.call_count;
}

static bool was_traced(const Audited *audited) {
    return audited->trace.region_count &&
           verifier_test_case(audited->tuned.verifier)->oracle.launch.call_count;
}

static bool has_filled_scratch(const Audited *audited) {
    const Workload *workload = &audited->tuned.runnable.workload;
    for (int i = 0; i < workload->count; i++)
        if (region_is_filled_scratch(&workload->regions[i])) return true;
    return false;
}

static bool takes_varied_inputs(const Audited *audited) {
    return audited->setup->baseline->takes_varied_inputs;
}

// In this order, which puts those that need no new worker to find a fault before those that do.
static const struct AuditCheck {
    bool (*applies)(const Audited *audited);
    bool (*run)(Audited *audited, Error *error);
    bool suits_reference; // so after a failure, the reference can be asked whether it has the fault
} CHECKS[] = {
    {always, check_other_inputs, false},
    {always, check_accesses, true},
    {was_traced, check_unread_inputs, false},
    {uses_shared_memory, check_shared_poison, false},
    {always, check_guard_pages, true},
    {always, check_last_bytes, true},
    {always, check_other_sizes, false},
    {uses_shared_memory, check_shared_races, false},
    {has_free_inputs, check_planted_inputs, false},
    {has_filled_scratch, check_second_launch, false},
    {0},
};

// Saved memory can be neither moved nor drawn again, but the program's launch shows what to do.
static const struct AuditCheck SAVED_CHECKS[] = {
    {always, check_other_inputs, false},
    {always, check_saved_launches, false},
    {uses_shared_memory, check_shared_poison, false},
    {takes_varied_inputs, check_varied_inputs, false},
    {uses_shared_memory, check_shared_races, false},
    {0},
};

// A caller's own data may take paths that uniform draws never do, such as one for exact zeros.
// Racecheck is always given that data.
static const struct AuditCheck GIVEN_CHECKS[] = {
    {always, check_other_inputs, false},
    {always, check_accesses, true},
    {uses_shared_memory, check_shared_poison, false},
    {always, check_guard_pages, true},
    {always, check_last_bytes, true},
    {0},
};

static const char SAVED_SIZE_NOTE[] = "its data is the program's, so no other size was tried";

static Audit pass_unchecked(Arena *arena, const Problem *problem) {
    VerifiedLaunch all[MAX_VERIFIED_LAUNCHES];
    problem_saved_launches(problem, all);
    const char *note = "it is the program's own launch";
    return (Audit){.version = AUDIT_VERSION,
                   .size_failure = SAVED_SIZE_NOTE,
                   .races = RACES_NOT_CHECKED,
                   .races_note = note,
                   .trace_note = note,
                   .is_programs_launch = true,
                   .verified_count = 1,
                   .verified = arena_copy(arena, all, sizeof *all)};
}

// A fault that the reference shares is more likely in the spec than in either kernel.
static bool check_reference_too(const struct AuditCheck *check, Audited *audited, Error *error) {
    Trial trial = {0}, *own = audited->trial;
    Audited reference = {audited->arena, audited->setup, .trial = &trial, .audit = &(Audit){0}};
    if (!audit_case_of_reference(&audited->tuned, &reference.tuned)) return true;
    if (!check->run(&reference, error)) return false;
    if (trial.status != STATUS_OK && strcmp(trial.cause, own->cause) == 0)
        own->reason = arena_format(
            audited->arena,
            "%s; the reference has the same fault, so check the spec's counts and fills too",
            own->reason);
    return true;
}

static bool run_checks(const struct AuditCheck *check, Audited *audited, Error *error) {
    bool ok = true;
    for (; ok && check->run && audited->trial->status == STATUS_OK; check++) {
        ok = !check->applies(audited) || check->run(audited, error);
        if (ok && audited->trial->status != STATUS_OK && check->suits_reference)
            ok = check_reference_too(check, audited, error);
    }
    return ok;
}

// The given buffers in whose place other values are drawn; or NULL.
static const char *names_drawn_again(Arena *arena, const Workload *workload) {
    Text names = {0};
    for (const Region *at = workload->regions; at < workload->regions + workload->count; at++)
        if (at->initial.kind == CONTENTS_RANDOM && at->initial.text)
            text_printf(&names, "%s'%s'", names.length ? ", " : "", at->name);
    return names.length ? text_finish(&names, arena) : NULL;
}

static bool check_given_then_drawn(Audited *audited, const char *names, Error *error) {
    Verifier *verifier = audited->tuned.verifier;
    Trial *trial = audited->trial;
    verifier_set_inputs(verifier, (Inputs){0});
    if (!run_checks(GIVEN_CHECKS, audited, error)) return false;
    if (trial->status != STATUS_OK) return true;
    const char *trace_note = audited->audit->trace_note;
    audited->audit->was_traced = false;
    verifier_set_inputs(verifier, (Inputs){.seed = 1});
    if (!run_checks(CHECKS, audited, error)) return false;
    if (trace_note) audited->audit->trace_note = trace_note;
    if (trial->status != STATUS_OK && trial->status != STATUS_RACE)
        trial->reason = arena_format(audited->arena,
                                     "%s; it passes on the given data, but the audit drew other "
                                     "values for %s, so mark as fixed any that must keep theirs",
                                     trial->reason, names);
    return true;
}

bool audit_run(Arena *arena, const AuditSetup *setup, Trial *trial, Audit *audit, Error *error) {
    const Problem *problem = verifier_problem(setup->verifier);
    if (problem_is_programs_launch(problem, trial->config)) {
        *audit = pass_unchecked(arena, problem);
        return true;
    }
    bool is_saved = problem->tunable->has_saved_launches;
    *audit = (Audit){.version = AUDIT_VERSION,
                     .size_failure = is_saved ? SAVED_SIZE_NOTE : NULL,
                     .allows_rounding = problem->tunable->allows_rounding};
    Audited audited = {arena, setup, .trial = trial, .audit = audit};
    Arena scratch = {0};
    bool ok = audit_case_at(&scratch, setup, trial->config, problem->size, &audited.tuned, error);
    const char *drawn = ok ? names_drawn_again(&scratch, &audited.tuned.runnable.workload) : NULL;
    ok = ok && (drawn ? check_given_then_drawn(&audited, drawn, error)
                      : run_checks(is_saved ? SAVED_CHECKS : CHECKS, &audited, error));
    arena_free(&scratch);
    return ok;
}

void audit_give_warnings(const Audit *audit, Warnings *warnings) {
    for (int i = 0; i < audit->warning_count; i++) warnings_add(warnings, "%s", audit->warnings[i]);
    if (audit->refill)
        warnings_add(warnings, "only the first launch is right unless %s is refilled before each",
                     audit->refill);
}

void audit_keep(Arena *arena, Audit *audit) {
    const char **texts[] = {&audit->size_failure, &audit->races_note, &audit->trace_note,
                            &audit->refill};
    for (size_t i = 0; i < LENGTH(texts); i++)
        if (*texts[i]) *texts[i] = arena_string(arena, *texts[i]);
    if (audit->verified)
        audit->verified =
            arena_copy(arena, audit->verified, audit->verified_count * sizeof *audit->verified);
    audit->warning_count = 0;
}
