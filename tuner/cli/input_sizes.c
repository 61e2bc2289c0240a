// --size. Whole sizes (64, 16789x63) take the default's place; then each dimension that is set by
// name (rows=1024,8192) multiplies them.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/inputs.h"
#include "cli/options.h"
#include "emit/progress.h"
#include "spec/captured.h"

enum { MAX_SIZES = 1000 };
static const char DIGITS[] = "0123456789";

// Sizes are stored in JSON, whose numbers are exact only this far.
static const int64_t MAX_EXTENT = (1LL << 53) - 1;

typedef struct {
    Arena *arena;
    const Size *spec_size;
    enum { NO_RANGES, LOW_ENDS, HIGH_ENDS } ends; // what to take of A..B
    LIST(Size) wholes;
    LIST(int64_t) named[MAX_DIMENSIONS];
} GivenSizes;

static char *trim(char *text) {
    text += strspn(text, " \t\r\n");
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static const char *dimensions(const GivenSizes *given, const char *separator) {
    Text text = {0};
    for (int i = 0; i < given->spec_size->count; i++)
        text_printf(&text, "%s%s", i ? separator : "", given->spec_size->names[i]);
    return text_finish(&text, given->arena);
}

static bool read_number(char *text, int64_t *extent, Error *error) {
    text = trim(text);
    if (!*text || text[strspn(text, DIGITS)])
        return FAIL(error, "'%s' is not a whole number; write 64, 16789x63 or NAME=4096", text);
    *extent = strtoll(text, NULL, 10);
    if (*extent > MAX_EXTENT)
        return FAIL(error, "%s is past the limit of %s", text, label_count(MAX_EXTENT).text);
    if (text[0] == '0' && text[1]) // as in 1,024
        return FAIL(error, "'%s' has a leading zero; a comma separates sizes, not thousands", text);
    return *extent || FAIL(error, "a size must be at least 1");
}

static bool read_extent(const GivenSizes *given, char *text, int64_t *extent, Error *error) {
    char *dots = strstr(text, "..");
    if (!dots) return read_number(text, extent, error);
    if (given->ends == NO_RANGES) return FAIL(error, "this command takes sizes, and no range");
    *dots = '\0';
    int64_t low, high;
    if (!read_number(text, &low, error) || !read_number(dots + 2, &high, error)) return false;
    *extent = given->ends == LOW_ENDS ? low : high;
    return low <= high || FAIL(error, "a range goes from the lesser size to the greater");
}

static bool read_whole(GivenSizes *given, char *text, Error *error) {
    Size size = *given->spec_size;
    int count = 0;
    for (char *part; (part = strsep(&text, "xX")); count++)
        if (!read_extent(given, part, &size.values[count % MAX_DIMENSIONS], error)) return false;
    if (count != 1 && count != size.count)
        return FAIL(error, "gives %d dimensions, but the spec has %d: %s", count, size.count,
                    dimensions(given, " x "));
    for (int i = count; i < size.count; i++) size.values[i] = size.values[0];
    LIST_PUSH(given->wholes, size);
    return true;
}

static bool find_dimension(const GivenSizes *given, const char *name, int *dimension,
                           Error *error) {
    const Size *size = given->spec_size;
    *dimension = name_index(name, size->names, size->count);
    return *dimension >= 0 ||
           FAIL(error, "the spec has no dimension '%s', only %s%s", name, dimensions(given, ", "),
                suggest(name, size->names, size->count).text);
}

// A name holds for the rest of the comma list, or until the next name.
static bool read_option(GivenSizes *given, const char *option, Error *error) {
    if (!given->spec_size->count)
        return FAIL(error, "the spec has no dimensions to set; they go in its \"size\"");
    char *rest = arena_string(given->arena, option);
    int dimension = -1;
    for (char *item; (item = strsep(&rest, ","));) {
        if (strchr(item, '=') &&
            !find_dimension(given, trim(strsep(&item, "=")), &dimension, error))
            return false;
        if (dimension < 0) {
            if (!read_whole(given, item, error)) return false;
            continue;
        }
        int64_t extent;
        if (!read_extent(given, item, &extent, error)) return false;
        LIST_PUSH(given->named[dimension], extent);
    }
    return true;
}

static bool is_usual_pair(long a, long b) {
    return (powerof2(a) && powerof2(b)) || (a % 10 == 0 && b % 10 == 0);
}

// 16,384 may well mean one size, whereas 64,256 and 100,200 hardly do.
static void warn_of_thousands(Arena *arena, const char *option) {
    for (const char *at = option; *(at += strcspn(at, DIGITS));) {
        char *end;
        long before = strtol(at, &end, 10);
        at = end;
        if (before > 999 || *at != ',' || strspn(at + 1, DIGITS) != 3) continue;
        long after = strtol(at + 1, NULL, 10);
        if (is_usual_pair(before, after)) continue;
        progress_warn(arena_format(arena,
                                   "--size %.200s: %ld,%ld was read as two sizes, %ld and %ld; for "
                                   "one, write %ld%ld",
                                   option, before, after, before, after, before, after));
        return;
    }
}

// Combination k of what was asked for, with the last dimension changing fastest.
static Size combination(const GivenSizes *given, size_t k) {
    int64_t named[MAX_DIMENSIONS] = {0};
    for (int i = MAX_DIMENSIONS - 1; i >= 0; i--) {
        size_t count = given->named[i].count;
        if (!count) continue;
        named[i] = given->named[i].items[k % count];
        k /= count;
    }
    Size size = given->wholes.count ? given->wholes.items[k] : *given->spec_size;
    for (int i = 0; i < MAX_DIMENSIONS; i++)
        if (named[i]) size.values[i] = named[i];
    return size;
}

static Size *combine(const GivenSizes *given, size_t *count, Error *error) {
    double total = given->wholes.count ? (double)given->wholes.count : 1;
    for (int i = 0; i < MAX_DIMENSIONS; i++)
        if (given->named[i].count) total *= (double)given->named[i].count;
    if (total > MAX_SIZES) {
        error_set(error, ERROR_INPUT, "--size asks for %.0f sizes, past the limit of %d", total,
                  MAX_SIZES);
        return NULL;
    }
    Size *sizes = arena_allocate(given->arena, (size_t)total, sizeof *sizes);
    *count = 0;
    for (size_t k = 0; k < (size_t)total; k++) {
        sizes[*count] = combination(given, k);
        size_t first = 0;
        while (!size_equal(&sizes[first], &sizes[*count])) first++;
        if (first == *count) ++*count;
    }
    return sizes;
}

static Size *read_sizes(const Arguments *arguments, const Spec *spec, int ends, size_t *count,
                        Error *error) {
    GivenSizes given = {arguments->arena, &spec->default_size, .ends = ends};
    const char **option = option_all(arguments, &SIZE_OPTION);
    if (spec->capture && !*option) return captured_sizes(given.arena, spec->capture, count);
    for (; *option && read_option(&given, *option, error); option++)
        if (ends == NO_RANGES) warn_of_thousands(given.arena, *option);
    if (*option) error_prefix(error, "--size %.200s", *option);
    Size *sizes = *option ? NULL : combine(&given, count, error);
    for (size_t i = 0; sizes && spec->capture && ends == NO_RANGES && i < *count; i++)
        if (!captured_launch(spec, &sizes[i], error)) sizes = NULL;
    free(given.wholes.items);
    for (int i = 0; i < MAX_DIMENSIONS; i++) free(given.named[i].items);
    return sizes;
}

Size *input_sizes(const Arguments *arguments, const Spec *spec, size_t *count, Error *error) {
    return read_sizes(arguments, spec, NO_RANGES, count, error);
}

bool input_has_range(const Arguments *arguments) {
    for (const char **option = option_all(arguments, &SIZE_OPTION); *option; option++)
        if (strstr(*option, "..")) return true;
    return false;
}

SizeRange *input_range(const Arguments *arguments, const Spec *spec, Error *error) {
    size_t low_count, high_count;
    const Size *low = read_sizes(arguments, spec, LOW_ENDS, &low_count, error);
    const Size *high = low ? read_sizes(arguments, spec, HIGH_ENDS, &high_count, error) : NULL;
    if (!high) return NULL;
    if (low_count == 1 && high_count == 1)
        return arena_copy(arguments->arena, &(SizeRange){*low, *high}, sizeof(SizeRange));
    error_set(error, ERROR_INPUT,
              "--size takes a list or one range, as in --size rows=1..4096 --size cols=768; in a "
              "number, write no comma");
    return NULL;
}
