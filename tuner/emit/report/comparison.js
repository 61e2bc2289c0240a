// Several sizes or devices: what each one's winner costs on the others.

// Percentages of a table's width: the most for all its ratios, enough for one, and a bold letter's.
const ALL_RATIOS_WIDTH = 64;
const RATIO_WIDTH = 7;
const LETTER_WIDTH = 0.9;
const MOST_COLUMNS = 12;

// The trial of `run` with the blocks, clusters and params of `other`'s winner, or -1. A tuned grid
// depends on the size and the card, so the nearest one stands in for it.
function counterpart(run, other) {
    const identity = (of) => [
        ...of.steps.flatMap((step) => [...step.block, ...step.cluster]),
        ...of.params,
    ];
    const blocks = (of, trial) =>
        of.steps.map(({ grid }) => grid.reduce((volume, axis) => volume * axis.column[trial], 1));
    const wanted = new Map(
        identity(other).map((choice) => [choice.name, choice.column[other.best]]),
    );
    const own = identity(run);
    if (own.length !== wanted.size) return -1;
    const distance = (trial) =>
        blocks(run, trial).reduce(
            (sum, count, step) => sum + Math.abs(Math.log(count / blocks(other, other.best)[step])),
            0,
        );
    return run.all
        .filter((trial) => own.every(({ name, column }) => column[trial] === wanted.get(name)))
        .reduce(
            (nearest, trial) =>
                nearest < 0 || distance(trial) < distance(nearest) ? trial : nearest,
            -1,
        );
}

function costCell(run, trial, scale) {
    if (trial < 0) return html("td", {}, "not tried");
    const hover = {
        pointermove: (event) => showTooltip(event, run.details(trial)),
        pointerleave: hideTooltip,
    };
    const status = run.statusName(trial).replace(/_/g, " ");
    if (!run.passed(trial)) return html("td", { class: "failed", ...hover }, `fails: ${status}`);
    const slowdown = run.slowdown(trial);
    const ink = scale.share(slowdown) < 0.55 ? "#000" : "#fff";
    const style = `background: ${scale.colour(slowdown)}; color: ${ink}`;
    return html("td", { style, ...hover }, times(slowdown));
}

function costRow(row, columns, label, name) {
    const scale = slowdownScale(2);
    const cell = (run) => costCell(run, run === row ? run.best : counterpart(run, row), scale);
    return html(
        "tr",
        {},
        html("th", { class: "words" }, label),
        row.best < 0
            ? html("td", { class: "words", colspan: 2 + columns.length }, "none")
            : [
                  html("td", { class: "words" }, name(row)),
                  html("td", {}, duration(row.time[row.best])),
                  ...columns.map(cell),
              ],
    );
}

// Where the runs' labels are too long to head the columns, the rows are numbered to stand for them.
function costTables(runs, labelOf, nameOf) {
    const count = Math.ceil(runs.length / MOST_COLUMNS);
    const perTable = Math.ceil(runs.length / count);
    const words = runs.flatMap((run) => labelOf(run).split(" "));
    const needed = LETTER_WIDTH * (1 + Math.max(...words.map((word) => word.length)));
    const room = ALL_RATIOS_WIDTH / perTable;
    const isNumbered = needed > room;
    const number = (run) => `#${runs.indexOf(run) + 1}`;
    const rowLabel = (run) => (isNumbered ? `${number(run)} ${labelOf(run)}` : labelOf(run));
    const style = `width: ${Math.min(room, Math.max(RATIO_WIDTH, isNumbered ? 0 : needed))}%`;
    const heading = (run) =>
        html(
            "th",
            { class: "on", style, title: labelOf(run) },
            `on ${isNumbered ? number(run) : labelOf(run)}`,
        );
    return Array.from({ length: count }, (_, table) => {
        const columns = runs.slice(table * perTable, (table + 1) * perTable);
        const headings = html(
            "tr",
            {},
            html("th", { class: "words" }, "tuned for"),
            html("th", { class: "words" }, "winner"),
            html("th", { class: "time" }, "time"),
            columns.map(heading),
        );
        const rows = runs.map((run) => costRow(run, columns, rowLabel(run), nameOf));
        return html(
            "div",
            { class: "scroller" },
            html("table", {}, html("thead", {}, headings), html("tbody", {}, rows)),
        );
    });
}

function comparison(runs, labelOf) {
    const winners = runs.filter((run) => run.best >= 0);
    if (runs.length < 2 || !winners.length) return null;
    const settings = (run) => run.settings(run.best);
    const common = settings(winners[0]).filter((setting) =>
        winners.every((winner) => settings(winner).includes(setting)),
    );
    const nameOf = (run) =>
        [run.shape(run.best, "block"), ...settings(run).filter((each) => !common.includes(each))]
            .filter(Boolean)
            .join(" ");
    return section(
        "comparison",
        "What each winner costs on the others",
        "A cell is the time of the row's winner, over that of the column's own." +
            (common.length ? ` Every winner has ${common.join(", ")}.` : ""),
        costTables(runs, labelOf, nameOf),
    );
}
