#include "cli/options.h"

#include "compile/pool.h"
#include "model/record.h"
#include "search/search.h"

const Option JSON_OPTION = {.name = "--json", .help = "print JSON instead of text"};

const Option SIZE_OPTION = {
    .name = "--size",
    .kind = OPTION_TEXT,
    .value_name = "S",
    .help = "64, 16789x63 or rows=4096; a comma list gives several, and 64..1024 a range",
    .repeats = true,
};

const Option PARAM_OPTION = {
    .name = "--param",
    .kind = OPTION_TEXT,
    .value_name = "P=V[,V]",
    .help = "narrow a param to these values",
    .repeats = true,
};

const Option DEVICE_OPTION = {
    .name = "--device",
    .kind = OPTION_TEXT,
    .value_name = "D",
    .help = "use a profile (h100, h200 or a file) instead of a GPU",
};

const Option CONFIGS_OPTION = {
    .name = "--configs",
    .kind = OPTION_TEXT,
    .value_name = "DIR",
    .help = "the folder of committed configs",
    .fallback = "configs",
};

const Option OUTPUT_OPTION = {
    .name = "--output",
    .alias = "-o",
    .kind = OPTION_TEXT,
    .value_name = "FILE",
    .help = "the file to write",
};

const Option STRATEGY_OPTION = {
    .name = "--strategy",
    .kind = OPTION_CHOICE,
    .help = "how to search",
    .fallback = "auto",
    .choices = STRATEGY_NAMES,
    .choice_count = LENGTH(STRATEGY_NAMES),
};

const Option BUDGET_OPTION = {
    .name = "--budget",
    .kind = OPTION_INTEGER,
    .value_name = "N",
    .help = "try at most N configurations",
    .least = 1,
    .most = 1e12,
};

const Option SEED_OPTION = {
    .name = "--seed",
    .kind = OPTION_INTEGER,
    .value_name = "N",
    .help = "seed of the search",
    .fallback = "0",
    .most = 0x1p63,
};

const Option JOBS_OPTION = {
    .name = "--jobs",
    .kind = OPTION_INTEGER,
    .value_name = "N",
    .help = "configurations in flight (default: the cores; 1 in a replay)",
    .least = 1,
    .most = MAX_COMPILERS,
};

const Option TIMEOUT_OPTION = {
    .name = "--timeout",
    .kind = OPTION_REAL,
    .value_name = "SECONDS",
    .help = "limit on one launch (default: adapts to the times seen)",
    .least = 0.001,
    .most = 1e6,
};

const Option CACHE_OPTION = {
    .name = "--cache",
    .kind = OPTION_CHOICE,
    .help = "cold flushes the GPU's L2 before each launch",
    .fallback = "warm",
    .choices = CACHE_NAMES,
    .choice_count = LENGTH(CACHE_NAMES),
};

const Option CLIENT_OPTION = {
    .name = "--client",
    .help = "--json with progress and the winner's code, for a program that runs tune",
};

const Option NO_RACE_CHECK_OPTION = {
    .name = "--no-race-check",
    .help = "for kernels that race on purpose",
};

const Option ALLOW_ROUNDING_OPTION = {
    .name = "--allow-rounding",
    .help = "let a captured kernel's floating-point results round differently",
};
