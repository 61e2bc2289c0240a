#include "emit/report.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/options.h"
#include "emit/terminal.h"
#include "store/journal.h"
#include "store/range_record.h"

enum { LARGEST_PAGE = 1 << 28 };

// `tune report -o *.jsonl` must not cost a journal, nor `-o matmul.cu` a source.
static bool check_output(const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size) return true;
    if (ends_with(path, ".html") && !journal_recognise(path)) return true;
    Text old = {0};
    bool ok = file_read(path, LARGEST_PAGE, &old, error) &&
              (starts_with(old.data, "<!DOCTYPE html>") ||
               FAIL(error, "%s exists and is not a web page; choose another name for -o", path));
    text_free(&old);
    return ok;
}

static bool run(const Arguments *arguments, Error *error) {
    const char *output = option_text(arguments, &OUTPUT_OPTION);
    if (!output) return FAIL(error, "`tune report` needs -o FILE.html, the page to write");
    Arena *arena = arguments->arena;
    int count = 0;
    Record *records = arena_allocate(arena, arguments->operand_count, sizeof *records);
    cJSON *ranges = json_adopt(arena, cJSON_CreateArray());
    bool ok = check_output(output, error);
    for (int i = 0; ok && i < arguments->operand_count; i++) {
        const char *path = arguments->operands[i];
        if (fnmatch("*.json", path, FNM_CASEFOLD) == 0 && !journal_recognise(path))
            ok = cJSON_AddItemReferenceToArray(ranges, range_record_read(arena, path, error));
        else
            ok = journal_read(arena, path, &records[count++], error);
    }

    Text page = {0};
    if (ok) report_append(&page, records, count, ranges);
    ok = ok && file_replace(output, page.data, page.length, WRITE_QUICK, error);
    if (ok) terminal_print(stderr, STYLE_PLAIN, "Wrote %s\n", output);
    text_free(&page);
    for (int i = 0; i < count; i++) record_free(&records[i]);
    return ok;
}

const Command REPORT_COMMAND = {
    .name = "report",
    .operands = "JOURNAL... -o FILE.html",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "Write a page that shows why the winner won.",
    .details = "The page is one file and needs no network. Given several journals, it also shows\n"
               "what each one's winner costs on the others. It also takes the record of a range\n"
               "of sizes, such as results/matmul/DEVICE/64..1024.json.\n\n"
               "  tune report results/matmul/*/*.jsonl -o matmul.html",
    .options = (const Option *const[]){&OUTPUT_OPTION, NULL},
    .run = run,
};
