// What `tune check` found, for people and as JSON.
#pragma once

#include "store/configs.h"

typedef enum {
    CHECK_OK,
    CHECK_REFRESHED,
    CHECK_PRUNED,
    CHECK_STALE, // this and those after it fail the check
    CHECK_MISSING,
    CHECK_ILLEGAL,
    CHECK_FAILED,
    CHECK_STATUS_COUNT,
} CheckStatus;

// Strings are NULL where they do not apply.
typedef struct {
    const char *kernel, *path;
    const char *device;
    const Size *size;
    const SizeRange *range; // of a range's entry
    CheckStatus status;
    const char *reason;
    const char *fingerprint; // of the files as they are now
    const char *fix;         // the command that fixes it
    const char *refresh;     // the quicker one, after a harmless edit
    double time_us, measured_us;
} CheckResult;

static inline bool check_fails(const CheckResult *result) {
    return result->status >= CHECK_STALE;
}

void check_print(const CheckResult *result);
void check_print_total(const CheckResult *results, size_t count);
void check_print_json(const CheckResult *results, size_t count);
