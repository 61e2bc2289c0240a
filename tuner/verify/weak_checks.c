#include "verify/weak_checks.h"

static void add_name(Text *names, const char *joint, const Region *region) {
    if (names->length < 200) text_printf(names, "%s'%s'", names->length ? joint : "", region->name);
}

static const char *describe(Weakness weakness) {
    switch (weakness) {
    case WEAK_NOTHING_FINITE: return "has no finite element, so a wrong formula would pass";
    case WEAK_ALL_ZERO: return "is zero throughout, so an output of all zeros would pass";
    case WEAK_ZEROS_PASS:
        return "is within the tolerance of zero, so an output of all zeros would pass";
    default:
        return "is within the tolerance of what it starts as, so a kernel that does nothing would "
               "pass";
    }
}

static const char *other_remedy(Weakness weakness, const Region *region) {
    if (weakness == WEAK_NOTHING_FINITE) return "";
    if (weakness >= WEAK_ALL_ZERO) return ". If the kernel only reads it, give it the role \"in\"";
    return region->compare == COMPARE_ANY_ORDER ? ", or compare each element"
                                                : ", or tighten the tolerance";
}

// Names every output that is as weak as the one at `first`, and the fills that it may depend on.
static bool refuse(const Workload *workload, const uint8_t *weaknesses, int first, Error *error) {
    Text outputs = {0}, inputs = {0};
    for (int i = 0; i < workload->count; i++) {
        const Region *region = &workload->regions[i];
        if (weaknesses[i] == weaknesses[first]) add_name(&outputs, " and ", region);
        if (region->role != ROLE_SCRATCH && region->initial.kind != CONTENTS_NONE)
            add_name(&inputs, " or ", region);
    }
    const Region *region = &workload->regions[first];
    error_set(error, ERROR_INPUT, "the right answer for %s %s; change the fill of %s%s",
              outputs.data, describe(weaknesses[first]), inputs.length ? inputs.data : "its inputs",
              other_remedy(weaknesses[first], region));
    text_free(&outputs);
    text_free(&inputs);
    return false;
}

bool weak_checks_refuse(const Workload *workload, const uint8_t *weaknesses, Warnings *warnings,
                        Error *error) {
    bool has_strong_check = false, has_input = false;
    for (int i = 0; i < workload->count; i++) {
        has_strong_check |= region_is_compared(&workload->regions[i]) && weaknesses[i] == WEAK_NOT;
        has_input |= workload->regions[i].role == ROLE_IN;
    }
    for (int i = 0; i < workload->count; i++) {
        const Region *region = &workload->regions[i];
        bool is_input =
            has_strong_check && region->role_is_guess && weaknesses[i] == WEAK_UNCHANGED;
        if (weaknesses[i] == WEAK_NOT || is_input) continue;
        // Such as a flag that stays clear beside the real output; or a kernel that only clears.
        bool may_be_meant = has_strong_check
                                ? weaknesses[i] >= WEAK_ALL_ZERO || region->role_is_guess
                                : weaknesses[i] == WEAK_ALL_ZERO && !has_input;
        if (!may_be_meant) return refuse(workload, weaknesses, i, error);
        Text warning = {0};
        text_printf(&warning, "the right answer for '%s' %s%s", region->name,
                    describe(weaknesses[i]), other_remedy(weaknesses[i], region));
        warnings_add(warnings, "%s", warning.data);
        text_free(&warning);
    }
    return true;
}
