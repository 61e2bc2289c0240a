#include "init/usage.h"

#include <string.h>

// Each look at a variable scans the body, which may be long and unrolled.
enum { MOST_ALIASES = 64, MOST_INDICES = 64, TOKENS_SEARCHED_FOR_CHECK = 2000 };

static Label index_pattern(const char *variable, int axis) {
    return label_format("%s . %c", variable, "xyz"[axis]);
}

static ThreadsPerItem threads_per_item(const KernelBody *body, CTokens index, int axis) {
    if (depends_on(body, index, "meta_group_rank") || depends_on(body, index, "/ 32") ||
        depends_on(body, index, "/ warpSize") || depends_on(body, index, "/ WARP_SIZE"))
        return ONE_WARP_EACH;
    bool has_thread = depends_on(body, index, index_pattern("threadIdx", axis).text);
    return has_thread || depends_on(body, index, "*") ? ONE_THREAD_EACH : ONE_BLOCK_EACH;
}

// Looks for a variable that is set from the axis and then compared with some of the sizes or, in a
// kernel that has none, with a constant. Returns its value.
static CTokens find_checked_index(KernelBody *body, const char *variable, int axis) {
    const CToken *start = body->tokens.start;
    for (const CToken *at = start; at < body->tokens.end && at - start < TOKENS_SEARCHED_FOR_CHECK;
         at++) {
        if (at->kind != C_WORD || !c_token_is(at + 1, "=")) continue;
        CTokens value = expression_from(at + 2, body->tokens.end);
        if (!depends_on(body, value, index_pattern(variable, axis).text)) continue;
        CTokens bound = variable_bound(body, at);
        Extent extent = extent_of(body, bound);
        bool is_limit = body->size_count ? extent_degree(extent) > 0 : extent.factor > 1;
        if (!is_limit || depends_on(body, bound, "blockIdx")) continue;
        body->axes[axis] = extent;
        return value;
    }
    return (CTokens){0};
}

// True if a bounds check leaves no doubt: a thread or a block stands for one item.
static bool read_bounds_check(KernelBody *body, int axis, ThreadsPerItem *per_item) {
    Label block = index_pattern("blockIdx", axis);
    bool has_blocks = c_tokens_find(body->tokens, block.text);
    CTokens index = find_checked_index(body, has_blocks ? "blockIdx" : "threadIdx", axis);
    if (!index.start) return false;
    *per_item = threads_per_item(body, index, axis);
    bool is_tiled = depends_on(body, index, "*") &&
                    !depends_on(body, index, index_pattern("blockDim", axis).text);
    return has_blocks && !is_tiled;
}

static bool is_unused(const KernelBody *body, int size) {
    for (int axis = 0; axis < 3; axis++)
        if (body->axes[axis].powers[size]) return false;
    return true;
}

// How much an integer argument looks like the number of items. With a block for each row, one that
// bounds a loop is the row's length, not their number.
static int item_count_score(const KernelBody *body, const char *name, ThreadsPerItem per_item) {
    static const char *const PARTS[] = {"size", "len", "count", "num", "elem", "total"};
    bool is_bound = c_tokens_find(body->tokens, label_format("< %s", name).text);
    if (is_bound && per_item == ONE_BLOCK_EACH) return 0;
    is_bound = is_bound || c_tokens_find(body->tokens, label_format(">= %s", name).text) ||
               c_tokens_find(body->tokens, label_format("%s >", name).text);
    bool has_count_name = strcasecmp(name, "n") == 0;
    for (size_t i = 0; i < LENGTH(PARTS); i++) has_count_name |= strcasestr(name, PARTS[i]) != NULL;
    return 1 + has_count_name + 2 * is_bound;
}

static Extent take_unused_size(KernelBody *body, int axis, ThreadsPerItem per_item) {
    int best = 0, best_score = 0;
    for (int size = 0; size < body->size_count; size++) {
        int score = item_count_score(body, body->sizes[size], per_item);
        if (!is_unused(body, size) || score <= best_score) continue;
        best = size;
        best_score = score;
    }
    if (best_score) return extent_of_size(best);

    static const char *const NEW_NAMES[] = {"size_x", "size_y", "size_z"};
    body->sizes[body->size_count] = NEW_NAMES[axis];
    return extent_of_size(body->size_count++);
}

// A block for each row: its threads stride over the row, and no index mixes the two.
static bool strides_over_block(const KernelBody *body, int axis) {
    CTokens tokens = body->tokens;
    Label block = index_pattern("blockIdx", axis), width = index_pattern("blockDim", axis);
    return c_tokens_find(tokens, block.text) && c_tokens_find(tokens, width.text) &&
           !c_tokens_find(tokens, label_format("%s * %s", block.text, width.text).text) &&
           !c_tokens_find(tokens, label_format("%s * %s", width.text, block.text).text) &&
           c_tokens_find(tokens, "+=");
}

static bool is_loop_variable(CTokens body, const char *name) {
    for (const CToken *at = body.start; at < body.end; at++) {
        bool is_for = c_token_is(at, "for");
        if (!is_for && !c_token_is(at, "while")) continue;
        CTokens head = {at + 2, c_token_closing(at + 1, body.end)};
        if (head.start > head.end) continue;
        if (is_for) c_tokens_take(&head, ";");
        if (c_tokens_find(c_tokens_take(&head, ";"), name)) return true;
    }
    return false;
}

// A loop's variable grows by a step that follows the grid and is the same for all blocks.
static bool strides_over_grid(const KernelBody *body, int axis) {
    Label grid = index_pattern("gridDim", axis);
    if (!c_tokens_find(body->tokens, grid.text)) return false;
    for (const CToken *at = body->tokens.start; at < body->tokens.end; at++) {
        if (!c_token_is(at, "+=") || at[-1].kind != C_WORD) continue;
        CTokens step = expression_from(at + 1, body->tokens.end);
        if (depends_on(body, step, grid.text) && !depends_on(body, step, "blockIdx") &&
            is_loop_variable(body->tokens, at[-1].text))
            return true;
    }
    return false;
}

ThreadUsage usage_of_threads(KernelBody *body) {
    ThreadUsage usage = {.axis_count = 1, .has_bounds_check = true, .strides = true};
    for (int axis = 0; axis < 3; axis++)
        if (c_tokens_find(body->tokens, index_pattern("blockIdx", axis).text) ||
            c_tokens_find(body->tokens, index_pattern("threadIdx", axis).text))
            usage.axis_count = axis + 1;

    for (int axis = 0; axis < usage.axis_count; axis++)
        usage.has_bounds_check &= read_bounds_check(body, axis, &usage.per_item[axis]);
    for (int axis = 0; axis < usage.axis_count; axis++) {
        if (body->axes[axis].is_known) continue;
        usage.per_item[axis] = strides_over_block(body, axis) ? ONE_BLOCK_EACH : ONE_THREAD_EACH;
        body->axes[axis] = take_unused_size(body, axis, usage.per_item[axis]);
    }
    for (int axis = 0; axis < usage.axis_count; axis++)
        usage.strides &= strides_over_grid(body, axis);
    return usage;
}

typedef struct {
    const KernelBody *body;
    BufferUsage usage;
    int aliases_left, indices_left;
} PointerUses;

static bool is_inside_atomic(const CToken *use) {
    const CToken *open = use - 1 - c_token_is(use - 1, "&");
    return c_token_is(open, "(") && starts_with(open[-1].text, "atomic");
}

// `after` follows the element, as in `x[i] += 1`.
static void note_access(PointerUses *uses, const CToken *after) {
    static const char *const UPDATES[] = {"+=", "-=", "*=", "/=", "|=", "&=", "^=", "++", "--"};
    if (c_token_is(after, ".") && *after[1].text) after += 2;
    bool is_stored = c_token_is(after, "=");
    uses->usage.is_read |= !is_stored;
    uses->usage.is_written |= is_stored || name_index(after->text, UPDATES, LENGTH(UPDATES)) >= 0;
}

static void note_index(PointerUses *uses, CTokens index) {
    bool is_block = index.end - index.start == 3 && c_tokens_find(index, "blockIdx . x");
    uses->usage.is_per_block |= is_block;
    uses->usage.has_other_index |= !is_block;
    if (uses->indices_left-- <= 0) return;
    Extent extent = extent_of(uses->body, index);
    // A variable that reaches no further than 1 was set elsewhere, as by a macro.
    if (extent_degree(extent) || extent.factor > 1 || index.start->kind == C_LITERAL)
        uses->usage.extent = extent_larger(uses->usage.extent, extent);
}

// The pointer that the statement declares, as in `float *row = x + i * n`; or NULL.
static const CToken *alias_of(const KernelBody *body, const CToken *use) {
    for (const CToken *at = use - 1; at > body->tokens.start + 1 && !c_token_is(at, ";"); at--)
        if (c_token_is(at, "="))
            return c_token_is(at - 2, "*") || starts_with(at[-2].text, "__restrict") ? at - 1
                                                                                     : NULL;
    return NULL;
}

static void note_uses(PointerUses *uses, const char *name, const CToken *from);

static void note_use(PointerUses *uses, const CToken *use) {
    const KernelBody *body = uses->body;
    const CToken *after = use + 1;
    bool is_element = c_token_is(use - 1, "*") && !c_token_is(after, "+");
    if (c_token_is(after, "[")) {
        CTokens index = {after + 1, c_token_closing(after, body->tokens.end)};
        note_index(uses, index);
        after = index.end + (index.end < body->tokens.end);
        is_element = !c_token_is(use - 1, "&");
    } else if (c_token_is(after, "+") || c_token_is(after, "+=")) {
        note_index(uses, expression_from(after + 1, body->tokens.end));
    } else if (is_element || is_inside_atomic(use)) {
        uses->usage.extent =
            extent_larger(uses->usage.extent, (Extent){.is_known = true, .factor = 1});
    }

    const CToken *alias = alias_of(body, use);
    if (is_inside_atomic(use))
        uses->usage.is_accumulated = true;
    else if (is_element)
        note_access(uses, after);
    else if (alias && --uses->aliases_left > 0)
        note_uses(uses, alias->text, use + 1);
    else if (!c_token_is(after, "+=") && !c_token_is(after, "!="))
        uses->usage.is_passed_on = true;
}

static void note_uses(PointerUses *uses, const char *name, const CToken *from) {
    for (const CToken *at = from; at < uses->body->tokens.end; at++)
        if (c_token_is(at, name) && !c_token_is(at - 1, ".")) note_use(uses, at);
}

BufferUsage usage_of_buffer(const KernelBody *body, const char *name) {
    PointerUses uses = {.body = body, .aliases_left = MOST_ALIASES, .indices_left = MOST_INDICES};
    note_uses(&uses, name, body->tokens.start);
    return uses.usage;
}
