// What the kernel does, rather than what it leaves: the checks that rest on a trace.
#include <sys/param.h>

#include "base/clock.h"
#include "verify/audit_check.h"
#include "verify/awkward_sizes.h"

// A traced launch is hundreds of times slower. Where that would take over a second, a trace with a
// sixteenth of the elements stands in for it, as long as that one leaves no question open.
static const double LONG_LAUNCH_US = 500, LONGEST_TRACE_SECONDS = 1;
enum { SMALLER_BY = 16 };

static bool saw_any_access(const TraceReport *report) {
    return trace_first_difference(report, &(TraceReport){0}, 0) >= 0;
}

// The first input with random contents, or else with others, that was not read whole; or -1.
static int find_unread(const Workload *workload, const TraceReport *trace, bool is_random) {
    for (int i = 0; i < workload->count; i++) {
        const Region *region = &workload->regions[i];
        // Reads of constants and textures are not traced.
        if (region->role == ROLE_IN && !region->symbol && !region->texture.extent[0] &&
            (region->initial.kind == CONTENTS_RANDOM) == is_random &&
            trace->footprints[i].bytes_read < region_bytes(region))
            return i;
    }
    return -1;
}

static Size smaller_size(const Audited *audited) {
    const Workload *workload = &audited->tuned.runnable.workload;
    int64_t longest = 0;
    for (int i = 0; i < workload->count; i++) longest = MAX(longest, workload->regions[i].count);
    return size_within(verifier_problem(audited->tuned.verifier), audited->trial->config,
                       longest / SMALLER_BY);
}

// Sets audit->was_traced if the trace at `size` can stand in.
static bool trace_smaller(Arena *scratch, Audited *audited, Size size, Error *error) {
    AuditCase test;
    Verdict plain;
    Result result;
    if (!audit_case_at(scratch, audited->setup, audited->trial->config, size, &test, error) ||
        !audit_case_verify(&test, (Request){0}, &plain, error))
        return error->kind == ERROR_REJECTED || error->kind == ERROR_INPUT;
    if (plain.trial.status != STATUS_OK) return true;
    double started = clock_seconds();
    if (!audit_case_trace(&test, plain.trial.time_us, &result, error)) return false;
    double forecast = (clock_seconds() - started) * audited->trial->time_us / plain.trial.time_us;
    if (forecast < LONGEST_TRACE_SECONDS || result.kind != RESULT_DONE ||
        !saw_any_access(&result.trace))
        return true;

    TraceVerdict verdict =
        audit_case_judge_trace(scratch, &test, &result, audited->setup->checks_races);
    if (verdict.trial.status != STATUS_OK || verdict.undecided ||
        find_unread(&test.runnable.workload, &result.trace, true) >= 0 ||
        find_unread(&test.runnable.workload, &result.trace, false) >= 0)
        return true;
    audited->audit->was_traced = true;
    audited->audit->trace_note =
        arena_format(audited->arena, "the trace was made at %s, since the tuned size takes long",
                     size_describe(scratch, &size));
    audited->trace.shared_unwritten = result.trace.shared_unwritten;
    audit_warn(audited, verdict.warning);
    return true;
}

static bool trace_tuned(Audited *audited, Error *error) {
    const AuditCase *test = &audited->tuned;
    Audit *audit = audited->audit;
    Result result;
    if (!audit_case_trace(test, audited->trial->time_us, &result, error)) return false;
    audit->was_traced = result.kind == RESULT_DONE && saw_any_access(&result.trace);
    if (!audit->was_traced) {
        audit->trace_note = result.kind == RESULT_DONE
                                ? "the trace showed no access at all"
                                : arena_string(audited->arena, result.error.message);
        return true;
    }
    audited->trace = result.trace;
    TraceVerdict verdict =
        audit_case_judge_trace(audited->arena, test, &result, audited->setup->checks_races);
    audit->trace_note = verdict.undecided;
    audit_warn(audited, verdict.warning);
    audit_adopt_failure(audited, &verdict.trial, "");
    return true;
}

bool check_accesses(Audited *audited, Error *error) {
    const Problem *tuned = verifier_problem(audited->tuned.verifier);
    if (audited->trial->time_us > LONG_LAUNCH_US && !tuned->tunable->has_fixed_data &&
        problem_can_resize(tuned, audited->trial->config)) {
        Arena scratch = {0};
        Size size = smaller_size(audited);
        bool ok = size_equal(&size, &tuned->size) || trace_smaller(&scratch, audited, size, error);
        arena_free(&scratch);
        if (!ok) return false;
    }
    return audited->audit->was_traced || trace_tuned(audited, error);
}

// Sets *difference to NULL unless the reference is seen to read more.
static bool compare_reads(Audited *audited, const char **difference, Error *error) {
    AuditCase reference;
    Result result;
    *difference = NULL;
    if (!audit_case_of_reference(&audited->tuned, &reference)) return true;
    if (!audit_case_trace(&reference, 0, &result, error)) return false;
    const TraceReport *own = &audited->trace;
    for (int i = 0;
         result.kind == RESULT_DONE && (i = trace_first_difference(own, &result.trace, i)) >= 0;
         i++) {
        const Region *region = &reference.runnable.workload.regions[i];
        int64_t more =
            (int64_t)(result.trace.footprints[i].bytes_read - own->footprints[i].bytes_read);
        if (region->role != ROLE_IN || region->symbol || more <= 0) continue;
        *difference = arena_format(
            audited->arena, "it reads %s fewer elements of '%s' than the reference does",
            label_count(more / region->type.scalar.bytes / region->type.lanes).text, region->name);
        break;
    }
    return true;
}

// The kernel's output cannot depend on what it does not read. If the oracle's does, the kernel is
// wrong, however little those elements weigh in the usual inputs. Only random contents can be
// changed, since others may have a structure that the kernel rightly relies on.
bool check_unread_inputs(Audited *audited, Error *error) {
    const Workload *workload = &audited->tuned.runnable.workload;
    Verdict verdict = {0};
    if (find_unread(workload, &audited->trace, true) >= 0) {
        Verifier *verifier = audited->tuned.verifier;
        Inputs usual = verifier_test_case(verifier)->inputs;
        verifier_set_inputs(verifier, (Inputs){.seed = usual.seed, .kind = INPUTS_AT_UNREAD});
        bool ok = audit_case_verify(&audited->tuned, (Request){0}, &verdict, error);
        verifier_set_inputs(verifier, usual);
        if (!ok) return false;
    }
    if (verdict.trial.status == STATUS_OK && find_unread(workload, &audited->trace, false) < 0)
        return true;

    const char *difference;
    if (!compare_reads(audited, &difference, error)) return false;
    if (verdict.trial.status != STATUS_OK)
        audit_adopt_failure(
            audited, &verdict.trial,
            arena_format(audited->arena, "%s, and with large values there, ",
                         difference ? difference : "it does not read all of its inputs"));
    else if (difference)
        audit_warn(audited, arena_format(audited->arena,
                                         "the winner passes, but %s; a {\"random\": ...} fill "
                                         "would let the audit test whether they matter",
                                         difference));
    return true;
}

// Reading shared memory before writing it is harmless where the value is dropped, as it often is at
// the edge of a tile. So the trace only names the place, and an experiment decides.
bool check_shared_poison(Audited *audited, Error *error) {
    Verdict verdict = {0}, on_zeros;
    Request request = {.poisons_shared = true, .shared_poison = POISON_NAN};
    for (; request.shared_poison <= POISON_LOW && verdict.trial.status == STATUS_OK;
         request.shared_poison++)
        if (!audit_case_verify(&audited->tuned, request, &verdict, error)) return false;
    // This also leaves no poison behind.
    request.shared_poison = POISON_ZERO;
    if (!audit_case_verify(&audited->tuned, request, &on_zeros, error)) return false;
    if (verdict.trial.status == STATUS_OK) return true;

    const TracedAccess *read = &audited->trace.shared_unwritten;
    const char *context = "";
    if (read->happened || on_zeros.trial.status == STATUS_OK) {
        verdict.trial.cause = "shared memory is read before it is written";
        context = arena_format(
            audited->arena, "%s%s%s, and with other values left there, ", verdict.trial.cause,
            read->happened ? label_format(", at byte %lld", (long long)read->offset).text : "",
            read->happened ? trace_place(audited->arena, &audited->tuned.runnable, read) : "");
    }
    audit_adopt_failure(audited, &verdict.trial, context);
    return true;
}
