// Lays out the page for one run at a time.

function fact(title, value, note, detail) {
    return html(
        "div",
        { class: "fact" },
        html("p", {}, title),
        html("strong", { class: value.length > 22 ? "long" : null }, value),
        detail && html("div", { class: "settings" }, detail),
        html("p", {}, note),
    );
}

function baselineFact(run, title, baseline) {
    if (!baseline) return null;
    const { trial, gain } = baseline;
    const shape = run.shape(trial, "block") || run.name(trial);
    if (trial === run.best) return fact(title, "the same", "It is the winner.");
    if (!gain) return fact(title, `${shape} fails`, run.statusName(trial));
    return fact(title, times(run.slowdown(trial)), `${gain} ${shape}`);
}

// The block is the headline, and the other choices stand beneath it.
function bestFact(run, title, note) {
    if (!run.stepCount) return fact(title, run.name(run.best), note);
    const settings = run.settings(run.best).map((setting) => html("span", {}, setting));
    const block = run.shape(run.best, "block");
    return fill(fact(title, block, note, settings.length && settings), { id: "best" }, []);
}

function facts(run) {
    const share =
        run.legal > run.count ? `, from ${counted(run.legal)} legal` : ", the whole space";
    const tried = `of ${counted(run.count)} tried${run.legal ? share : ""}`;
    const verified = fact("Verified", counted(run.ranking.length), tried);
    if (run.best < 0) return [fact("Winner", "none", "Nothing passed."), verified];
    const ties = run.marked.filter((trial) => run.roles(trial).includes("tie")).length;
    const standing = ties ? `tied with ${ties} ${ties > 1 ? "others" : "other"}` : "no ties";
    return [
        baselineFact(run, "Over your launch", run.baseline),
        run.isConcluded
            ? bestFact(run, `Winner by ${run.objective}`, standing)
            : bestFact(run, "Fastest so far", "no final round has chosen a winner"),
        fact(
            "Time per launch",
            duration(run.time[run.best]),
            run.spread[run.best] ? `spread ${percent(run.spread[run.best])}` : "",
        ),
        baselineFact(run, "Over the textbook shape", run.textbook),
        baselineFact(run, "Over the occupancy API", run.suggested),
        verified,
    ];
}

function pageHeading(run) {
    const setting = [run.device, `${run.cache} cache`, run.shard && `shard ${run.shard}`];
    return html(
        "header",
        {},
        html("h1", {}, run.kernel, " ", html("span", {}, run.size)),
        html("p", {}, setting.filter(Boolean).join(" · ")),
        run.byAgreement &&
            html(
                "p",
                { class: "warning" },
                "Checked by agreement between configurations, which is weaker than a reference.",
            ),
    );
}

// Names a run by what sets it apart from the others.
function labelAmong(runs, run) {
    const keys = ["kernel", "device", "size", "cache", "shard"].filter((key) =>
        runs.some((other) => other[key] !== runs[0][key]),
    );
    return (
        keys
            .map((key) => run[key])
            .filter(Boolean)
            .join(", ") || `journal ${runs.indexOf(run) + 1}`
    );
}

function showRun(runs, run) {
    const labelOf = (each) => labelAmong(runs, each);
    const tabs =
        runs.length > 1 &&
        html(
            "nav",
            { class: "controls" },
            runs.map((each) =>
                html(
                    "button",
                    { "aria-pressed": each === run, click: () => showRun(runs, each) },
                    labelOf(each),
                ),
            ),
        );
    const [first, ...more] = landscapes(run);
    const small = [energy(run), occupancy(run), progress(run), throughput(run)].filter(Boolean);
    const side = small.slice(0, 2);
    const below = [...more, ...small.slice(2)];
    const parts = [
        pageHeading(run),
        tabs,
        html("div", { class: "row", id: "facts" }, facts(run)),
        comparison(
            runs.filter((other) => other.kernel === run.kernel),
            labelOf,
        ),
        html(
            "div",
            { class: "row overview" },
            first,
            side.length && html("div", { class: "stack" }, side),
        ),
        below.length && html("div", { class: "row" }, below),
        effects(run),
        failures(run),
        trialTable(run),
        ...DATA.ranges.flatMap(rangeParts),
        html(
            "footer",
            {},
            `Page by tune ${DATA.version}. `,
            run.toolchain && `Measured with ${run.toolchain}.`,
        ),
    ];
    document.title = `${run.kernel} ${run.size} · tune report`;
    document.querySelector("main").replaceChildren(...parts.filter(Boolean));
    window.matchMedia("(prefers-color-scheme: dark)").onchange = () => showRun(runs, run);
}

function showRanges() {
    const [{ kernel, range }] = DATA.ranges;
    const footer = html("footer", {}, `Page by tune ${DATA.version}.`);
    document.title = `${kernel} ${sizesLabel(range)} · tune report`;
    const parts = DATA.ranges.flatMap(rangeParts).filter(Boolean);
    document.querySelector("main").replaceChildren(...parts, footer);
    window.matchMedia("(prefers-color-scheme: dark)").onchange = showRanges;
}

// A shell's * gives 1024 before 64.
function naturalOrder(a, b) {
    const key = (run) => [run.kernel, run.device, run.size, run.shard].join(" ");
    return key(a).localeCompare(key(b), "en", { numeric: true });
}

const RUNS = DATA.runs.map((data) => new Run(data)).sort(naturalOrder);
if (RUNS.length) showRun(RUNS, RUNS[0]);
else showRanges();
