# make fuzz        runs each tests/fuzz/fuzz_NAME.c under libFuzzer for FUZZ_SECONDS
# make fuzz-NAME   runs one
# A fuzzer starts from tests/fuzz/seeds/NAME/ and what it found before, and may have a dictionary,
# tests/fuzz/NAME.dict. An input that fails is saved as build/fuzz/NAME-crash-*; give that to
# build/fuzz/fuzz_NAME to see it again.

FUZZ_SECONDS ?= 60
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_RUNS := $(FUZZ_NAMES:%=fuzz-%)
FUZZ_OBJECTS := $(patsubst %.c,build/fuzz/%.o,$(wildcard $(patsubst %,tuner/%/*.c,base expr source model spec)) \
    tuner/init/definitions.c)
FUZZ_SEEDS_spec := kernels tests/cases
FUZZ_SEEDS_source := kernels tests/cases

.PHONY: fuzz fuzz-programs $(FUZZ_RUNS)
.SECONDARY: $(FUZZ_OBJECTS) $(FUZZ_NAMES:%=build/fuzz/tests/fuzz/fuzz_%.o)

fuzz: $(FUZZ_RUNS)

$(FUZZ_RUNS): fuzz-%: build/fuzz/fuzz_%
	@mkdir -p build/fuzz/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=2048 -verbosity=0 \
	    -print_final_stats=1 -artifact_prefix=build/fuzz/$*- \
	    $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
	    build/fuzz/corpus/$* $(wildcard tests/fuzz/seeds/$*) $(FUZZ_SEEDS_$*)

build/fuzz/%.o: %.c | $(DEPENDENCIES) fuzz-programs
	@mkdir -p $(@D)
	@echo "CC $< (for fuzzing)"
	@clang $(C_OPTIONS) -Wno-unknown-warning-option $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

build/fuzz/fuzz_%: build/fuzz/tests/fuzz/fuzz_%.o $(FUZZ_OBJECTS)
	@clang $(SANITIZE) -fsanitize=fuzzer $^ $(LIBRARIES) -Wl,-rpath,'$$ORIGIN/../../.deps/lib' -o $@

# Debian ships libFuzzer apart from clang.
fuzz-programs:
	@tools/need-programs.sh clang
	@ls "$$(clang -print-runtime-dir)"/libclang_rt.fuzzer* >/dev/null 2>&1 || \
	    tools/need-programs.sh libclang-rt-dev

-include $(wildcard build/fuzz/*/*/*.d)
