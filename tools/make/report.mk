# The page that `tune report` writes is built into the program from tuner/emit/report/.
.PHONY: lint-report report-browser bench-report screenshot

# In the order in which they run.
REPORT_SCRIPTS := $(addprefix tuner/emit/report/,\
    text.js run.js scales.js plot.js landscape.js charts.js trials.js comparison.js range.js page.js)

build/report.js: $(REPORT_SCRIPTS)
	@mkdir -p $(@D)
	@cat $^ >$@

build/obj/tuner/emit/report.o build/checked/tuner/emit/report.o: \
    build/report.js tuner/emit/report/page.html tuner/emit/report/style.css

# A Node.js that is not Debian's own needs to be told where Debian keeps ESLint's modules.
lint: lint-report
lint-report: build/report.js
	@tools/need-programs.sh eslint
	NODE_PATH=/usr/share/nodejs eslint --format unix --no-eslintrc \
	    --config tuner/emit/report/.eslintrc.json $<

test-e2e: report-browser
report-browser:
	@tools/need-programs.sh chromium

bench-report: build/tune report-browser $(PYTHON_READY)
	$(PYTHON) tests/bench_report.py

# The README's picture, from a journal recorded on a real card.
SCREENSHOT_JOURNAL ?= results/recorded/matmul-64-h100.jsonl
screenshot: build/tune report-browser
	build/tune report $(SCREENSHOT_JOURNAL) -o build/report.html
	chromium --headless --no-sandbox --disable-background-networking --hide-scrollbars \
	    --window-size=1200,934 --screenshot=docs/report.png build/report.html 2>/dev/null
