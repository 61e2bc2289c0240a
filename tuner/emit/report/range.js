// A range of sizes: which configuration serves where, and its regret.

const choiceColour = (choice) =>
    `hsl(${(210 + 137.5 * choice) % 360} 55% ${choice % 2 ? 66 : 50}%)`;
const span = ([low, high]) => (low === high ? String(low) : `${low}..${high}`);

function sizesLabel(sizes, label = span) {
    return Object.entries(sizes)
        .map(([name, value]) => `${name}=${label(value)}`)
        .join(" ");
}

function varyingDimensions({ range }) {
    const names = Object.keys(range).filter((name) => range[name][0] < range[name][1]);
    return names.length ? names : Object.keys(range);
}

function sizeAxis(record, name) {
    const [low, high] = record.range[name];
    return ratioAxis(name, [low, high + 1], counted);
}

function choiceKey(record) {
    return html(
        "div",
        { class: "key" },
        record.choices.map(({ name }, choice) =>
            html(
                "span",
                {},
                svg(
                    "svg",
                    { width: 20, height: 20 },
                    svg("circle", { cx: 10, cy: 10, r: 6, fill: choiceColour(choice) }),
                ),
                name,
            ),
        ),
    );
}

// Past two dimensions it shows the parts that hold the middle of the others.
function choiceMap(record) {
    const [across, up, ...others] = varyingDimensions(record);
    const middle = (name) => Math.floor(Math.sqrt(record.range[name][0] * record.range[name][1]));
    const holds = ([low, high], value) => low <= value && value <= high;
    const parts = record.parts.filter(({ sizes }) =>
        others.every((name) => holds(sizes[name], middle(name))),
    );
    const strip = { title: "", label: String, at: (value) => value, ticks: () => [] };
    const draw = (plot) => {
        const middles = parts.map(({ sizes, use }) => {
            const [left, right] = [sizes[across][0], sizes[across][1] + 1].map(plot.x);
            const [bottom, top] = (up ? [sizes[up][0], sizes[up][1] + 1] : [0, 1]).map(plot.y);
            plot.pen.fillStyle = choiceColour(use[0]);
            plot.pen.fillRect(left, top, right - left, bottom - top);
            return [(left + right) / 2, (top + bottom) / 2];
        });
        plot.explain(middles, (i) => [
            sizesLabel(parts[i].sizes),
            parts[i].use.map((choice) => record.choices[choice].name).join("\nor else "),
        ]);
    };
    const slice = others.map((name) => `${name}=${middle(name)}`).join(" ");
    return section(
        "choice",
        "The choice",
        `The configuration that the header tries first${slice && `, at ${slice}`}.`,
        chart(
            "the configuration at each size",
            `height: ${up ? 380 : 110}px`,
            sizeAxis(record, across),
            up ? sizeAxis(record, up) : strip,
            draw,
        ),
        choiceKey(record),
    );
}

function regretCharts(record) {
    const checks = record.checks.filter((check) => "choice" in check);
    if (!checks.length) return null;
    const yAxis = linearAxis("regret", Math.max(record.regret.worst, 0.02), percent);
    const against = (name) =>
        chart(`regret against ${name}`, "height: 215px", sizeAxis(record, name), yAxis, (plot) => {
            const mean = plot.y(record.regret.mean);
            plot.line(record.range[name].map((end) => [plot.x(end), mean]), themeColour("faint"));
            const points = checks.map((check) => [plot.x(check.size[name]), plot.y(check.regret)]);
            checks.forEach(({ choice }, i) => plot.dots([points[i]], choiceColour(choice), 5));
            plot.explain(points, (i) => [
                sizesLabel(checks[i].size, String),
                record.choices[checks[i].choice].name,
                `${duration(checks[i].time_us)}, and the best ${duration(checks[i].best_us)}`,
            ]);
        });
    return section(
        "regret",
        "Regret",
        "The time over the best of a whole search, at sizes that the choice did not use. " +
            "The line is the mean.",
        html("div", { class: "multiples" }, varyingDimensions(record).map(against)),
    );
}

function rangeFacts({ regret, checks, speedup, choices, parts, baseline_failure: failure }) {
    const where = `at ${checks.length} sizes`;
    const worst = checks.length && `${percent(regret.worst)} at worst, ${where}`;
    return [
        failure && fact("Your launch", "fails", String(failure)),
        speedup && fact("Over your launch", times(speedup), `the geometric mean, ${where}`),
        checks.length && fact("Mean regret", percent(regret.mean), worst),
        fact("Configurations", counted(choices.length), `in ${counted(parts.length)} parts`),
    ];
}

function rangeParts(record) {
    return [
        html(
            "header",
            {},
            html("h1", {}, record.kernel, " ", html("span", {}, sizesLabel(record.range))),
            html("p", {}, record.device),
        ),
        html("div", { class: "row range-facts" }, rangeFacts(record)),
        choiceMap(record),
        regretCharts(record),
    ];
}
