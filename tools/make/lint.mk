.PHONY: lint format lint-programs

project_files = $(shell find tuner tests tools kernels examples -type f \( $(1) \) -not -path '*/build/*' 2>/dev/null)
FORMATTED = $(call project_files,-name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cpp')
SCRIPTS = .ci/run $(wildcard tests/standin/bin/*) $(call project_files,-name '*.sh' -o -name '*.bash')
TIDIED := $(call project_files,-name '*.c' \( -path 'tuner/*' -o -path 'tests/unit/*' \
    -o -path 'tests/standin/*' -o -path 'tests/fuzz/*' \))

lint: $(TIDIED:%.c=build/lint/%.ok) $(PYTHON_READY) | lint-programs
	@clang-format --dry-run -Werror $(FORMATTED)
	shellcheck $(SCRIPTS)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy tools examples

build/lint/%.ok: %.c .clang-tidy $(wildcard tuner/*/*.h) | $(DEPENDENCIES) build/cmocka.ready lint-programs
	@mkdir -p $(@D)
	@echo "LINT $<"
	@$(CC) $(C_OPTIONS) -Itests -isystem $(CUPTI_INCLUDE) -Werror -fsyntax-only $<
	@clang-tidy --quiet $< -- $(C_OPTIONS) -Itests -isystem $(CUPTI_INCLUDE) -fno-caret-diagnostics
	@touch $@

lint-programs:
	@tools/need-programs.sh clang-format clang-tidy shellcheck

format: $(PYTHON_READY) | lint-programs
	@clang-format -i $(FORMATTED)
	$(PYTHON) -m ruff format .
