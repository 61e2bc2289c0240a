// `tune _worker [CARD [ADDRESSES [wrapped]]]`: how tune starts itself as a GPU worker.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/command.h"
#include "worker/worker.h"

enum { MOST_STARTS = 6 };

static const Arguments *given;

// A new process has its libraries and its heap at other addresses.
static void start_again(void) {
    const char *before = getenv("TUNE_WORKER_STARTS");
    long starts = (before ? strtol(before, NULL, 10) : 0) + 1;
    const char *program = path_of_program(given->arena), **words = given->operands;
    setenv("TUNE_WORKER_STARTS", label_format("%ld", starts).text, true);
    if (starts < MOST_STARTS)
        execl(program, program, "_worker", words[0], words[1], words[2], NULL);
}

// "BEGIN-END," for each, in hex.
static AddressRanges read_addresses(Arena *arena, const char *text) {
    AddressRanges ranges = {.items = arena_allocate(arena, strlen(text), sizeof *ranges.items)};
    for (char *at = (char *)text; *at && strchr(at, ','); at = strchr(at, ',') + 1) {
        AddressRange *range = &ranges.items[ranges.count++];
        range->begin = strtoull(at, &at, 16);
        range->end = strtoull(at + (*at == '-'), NULL, 16);
    }
    return ranges;
}

static bool run(const Arguments *arguments, Error *error) {
    (void)error;
    prctl(PR_SET_PDEATHSIG, SIGKILL); // under the race checker, nobody has set it yet
    given = arguments;
    int count = arguments->operand_count;
    if (count)
        worker_serve(&(WorkerOptions){
            (int)strtol(arguments->operands[0], NULL, 10), count < 3,
            read_addresses(arguments->arena, count > 1 ? arguments->operands[1] : ""),
            start_again});
    else
        worker_describe_cards();
    return true;
}

const Command WORKER_COMMAND = {
    .name = "_worker",
    .operands = "[CARD [ADDRESSES [wrapped]]]",
    .most_operands = 3,
    .options = (const Option *const[]){NULL},
    .run = run,
};
