"""`tune report`, in headless Chromium."""

import pytest
from browser import Browser
from journals import (
    DEVICE,
    concluded,
    conclusion,
    failed,
    heading,
    passed,
    shape,
    sweep,
    warp_multiples,
    write,
)

HOSTILE = "</script><!--<script>document.title='x'</script><img src=x> /* SCRIPT */ \u2028&amp;"
SMALL = [
    passed(shape(32, 1), 30, occupancy=0.5, at_s=1, registers=40),
    passed(shape(64, 2), 10, occupancy=0.75, at_s=2, registers=8),
    passed(shape(64, 1), 10.1, occupancy=0.75, at_s=3),
    passed(shape(16, 16), 25, occupancy=1, at_s=4),
    failed(shape(32, 2), at_s=8),
]
SMALL_MARKS = conclusion(winner=SMALL[1:2], tie=SMALL[2:3], textbook=SMALL[3:4])


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def show(tune, tmp_path, browser):
    """Opens the report of journals, each given as its lines."""

    def show(*journals, width=1200):
        paths = [write(tmp_path / f"{i}.jsonl", *lines) for i, lines in enumerate(journals)]
        page = tmp_path / "report.html"
        tune("report", *paths, "-o", page)
        browser.open(page, width)
        requests = browser.seen("Network.requestWillBeSent")
        assert [each["request"]["url"] for each in requests] == [page.as_uri()]
        words = browser.texts("main")[0]
        assert not any(slip in words for slip in ("NaN", "undefined", "Infinity", "null"))
        return browser

    return show


def colour_beside(page, mark):
    """The heat map's red, green and blue just left of a mark."""
    return page.each(
        f"#landscape-1 .plot .{mark}",
        """(({e, f}) => [...node.closest('.plot').querySelector('canvas').getContext('2d')
            .getImageData(e - 14, f, 1, 1).data].slice(0, 3))(node.transform.baseVal[0].matrix)""",
    )[0]


def test_it_says_why_the_winner_won(show):
    page = show([heading(flops=1e6, legal=10), *SMALL, SMALL_MARKS])
    assert page.texts(".fact strong") == ["64×2", "10.0 µs", "2.50×", "4"]
    assert "of 5 tried, from 10 legal" in page.texts(".fact p")
    marks = page.each("#landscape-1 .plot .mark", "node.classList[1]")
    assert marks == ["tie", "textbook", "winner"]
    assert colour_beside(page, "winner") == [253, 231, 37]
    assert sum(colour_beside(page, "textbook")) < 300
    assert page.hover("#landscape-1 .plot .winner").startswith("64×2 (winner)10.0 µs\n100 GFLOP/s")
    assert "at 100% costs 2.50×" in page.texts("#occupancy p")[0]
    assert page.texts("#progress p") == ["Within 2% of the best after 2.00 s of 8.00 s."]
    assert page.texts("#throughput .bar")[0] == "winner100 GFLOP/s, 0.1%"
    assert page.texts("#failures summary") == ["1 wrong: wrong values"]
    effects = dict(zip(page.texts("#effects h3"), page.texts("#effects div p"), strict=True))
    assert effects["block_x"] == "best at 64; others cost up to 3.00×"


def test_the_table_sorts_filters_and_turns_pages(show):
    page = show([heading(), *SMALL, SMALL_MARKS])
    blocks = "#trials td:nth-child(4)"
    assert page.texts(blocks) == ["64×2", "64", "16×16", "32", "32×2"]
    page.click("#trials th button", "time")
    assert page.texts(blocks) == ["32", "16×16", "64", "64×2", "32×2"]
    page.click("#trials th button", "registers")
    assert page.texts(blocks)[:2] == ["64×2", "32"]
    page.choose("#trials select", "wrong")
    assert page.texts(blocks) == ["32×2"]

    page = show([heading(), *(passed(shape(x), x) for x in range(1, 23))])
    page.click("#trials button", "next")
    assert page.texts(blocks) == ["21", "22"]


def test_three_axes_are_sliced_at_the_winner(show):
    trials = [passed(shape(8, 8, 2), 1), passed(shape(8, 8, 4), 2), passed(shape(16, 4, 4), 3)]
    page = show([heading(), *trials, conclusion(winner=trials[:1], textbook=trials[1:2])])
    marks = ("#landscape-1 .plot .mark", "node.classList[1]")
    assert page.texts(".slices [aria-pressed=true]") == ["2"]
    assert page.each(*marks) == ["winner"]
    page.click(".slices button", "4")
    assert page.each(*marks) == ["textbook"]


def test_a_cluster_is_a_choice(show):
    trials = [
        passed(shape(x) | {"cluster": [blocks, 1, 1], "params": {"P": 7}}, x / blocks)
        for x in (64, 128)
        for blocks in (1, 4)
    ]
    page = show([heading(clusters=True, param_names=["P"]), *trials])
    effects = dict(zip(page.texts("#effects h3"), page.texts("#effects div p"), strict=True))
    assert list(effects) == ["cluster_x", "block_x"]
    assert effects["cluster_x"] == "best at 4; others cost up to 4.00×"
    assert page.texts("#trials td:nth-child(5)") == ["4", "4", "1", "1"]
    assert "cluster 4" in page.texts("#best")[0] and "P=7" in page.texts("#best")[0]


def test_a_stride_kernel_has_a_curve_of_the_best_grids(show):
    grids = [(2, 1, 1), (132, 1, 1)]
    page = show([heading(), *concluded(sweep(warp_multiples(1), grids=grids))])
    assert page.each("#landscape-1 .plot", "node.ariaLabel") == ["time against block_x"]
    assert "the best of 2 here" in page.hover("#landscape-1 .plot .winner")
    assert page.texts(".settings span") == ["grid 132"]


def test_a_pipeline_has_a_landscape_for_each_step(show):
    shapes = [(shape(32), shape(8, 4)), (shape(64), shape(16, 2)), (shape(32), shape(16, 2))]
    trials = [passed({"steps": steps}, 3 - i) for i, steps in enumerate(shapes)]
    page = show([heading(step_count=2, pipeline=True), *trials])
    assert page.texts(".fact strong")[0] == "32 then 16×2"
    assert page.each("[id^=landscape] .plot", "node.ariaLabel") == [
        "time against step1_block_x",
        "heat map of time over step2_block_x and step2_block_y",
    ]


def test_params_alone_are_mapped_by_the_two_that_matter_most(show):
    trials = [
        passed({"params": {"A": a, "B": b, "C": c}}, 10 + a + 20 * len(b) + 9 * c, energy_j=1 + a)
        for a in (0, 1)
        for b in ("x", "yy")
        for c in (False, True)
    ]
    page = show([heading(step_count=0, param_names=["A", "B", "C"]), *trials])
    assert page.texts("#landscape-1 .axis-title") == ["B", "C"]
    assert page.texts("#effects h3") == ["B", "C", "A"]
    assert page.texts("#energy .axis-title") == ["energy a launch", "time"]
    page.choose("#landscape-1 label:last-child select", "A")
    assert page.texts("#landscape-1 .axis-title") == ["B", "A"]


def test_a_param_that_is_a_block_axis_or_never_varies_is_not_shown_again(show):
    trials = [passed(shape(x) | {"params": {"BX": x, "FIXED": 1}}, x) for x in (32, 64)]
    page = show([heading(param_names=["BX", "FIXED"]), *trials])
    assert page.texts("#effects h3") == ["block_x"]
    assert "FIXED" not in page.texts("#trials th") and "FIXED=1" in page.texts(".settings span")


def test_each_winner_is_priced_on_the_others(show):
    wide = {"grid": (9, 9, 1)}
    larger = [passed(shape(64, 2, **wide), 150), passed(shape(32, 2, **wide), 100)]
    page = show(
        [heading(device=DEVICE | {"name": "Wider Card"}), passed(shape(32), 5)],
        [heading(size={"n": 4096}), *larger],
        [heading(), *SMALL, SMALL_MARKS],
    )
    assert page.each("#comparison tbody tr", "[...node.cells].slice(3).map(c => c.innerText)") == [
        ["1.00×", "1.50×", "not tried"],
        ["fails: wrong", "1.00×", "not tried"],
        ["3.00×", "not tried", "1.00×"],
    ]
    page.click("nav button", "Test Card, n=4096")
    assert page.texts(".fact strong")[0] == "32×2"


SPILLS = """(() => {
    const range = document.createRange();
    range.selectNodeContents(node);
    const [text, cell] = [range, node].map((each) => each.getBoundingClientRect());
    return text.left < cell.left - 1 || text.right > cell.right + 1 || cell.right > innerWidth;
})()"""


@pytest.mark.parametrize(("sizes", "dimensions"), [(2, 8), (6, 3), (12, 3), (12, 8), (25, 1)])
def test_the_table_across_sizes_fits_the_window(show, sizes, dimensions):
    names = [f"ELEMENTS_PER_THREAD_{i}" for i in range(12)]

    def trial(choice, time_us):
        params = {name: choice * (i % 2) for i, name in enumerate(names)}
        return passed(shape(128, 4) | {"params": params}, time_us)

    def journal(own):
        size = {f"channels_{i}": 16384 + own for i in range(dimensions)}
        device = DEVICE | {"name": f"NVIDIA H100 80GB HBM{own % 2}"}
        trials = [trial(choice, 100 + 999 * abs(choice - own)) for choice in range(sizes)]
        trials[own - 1] |= {"status": "out_of_bounds", "reason": "far", "cause": "far"}
        return [heading(size=size, param_names=names, device=device), *trials]

    page = show(*map(journal, range(sizes)), width=1300)
    assert all(page.each("html, #comparison .scroller", "node.scrollWidth <= node.clientWidth"))
    assert not any(page.each("#comparison :is(th, td)", SPILLS))
    headings, rows = page.texts("#comparison .on"), page.texts("#comparison tbody th")
    assert len(headings) == sizes
    assert all(f"{row} ".startswith(f"{on[3:]} ") for on, row in zip(headings, rows, strict=False))
    assert page.texts("#comparison td").count("1.00×") == sizes
    assert f"{names[0]}=0" in page.texts("#comparison p")[0]
    winner = page.texts("#comparison td.words")[0]
    assert winner == " ".join(["128×4", *(f"{name}=0" for name in names[1::2])])


def test_short_labels_head_the_columns_and_a_size_with_no_winner_says_so(show):
    journals = [[heading(size={"n": 2**i}), *SMALL] for i in range(1, 10)]
    page = show([heading(size={"n": 1}), SMALL[-1]], *journals, width=1300)
    assert page.texts("#comparison .on") == [f"on n={2**i}" for i in range(10)]
    assert page.texts("#comparison td.words") == ["none"] + ["64×2"] * 9
    assert page.each("#comparison thead", "node.offsetHeight")[0] < 60  # no name is split


def test_an_audits_failure_casts_doubt_on_those_never_audited(show):
    doubt = "may share a fault"
    assert doubt not in show([heading(), *SMALL]).texts("#failures p")[0]
    raced = failed(shape(128)) | {"status": "race", "stage": "audit"}
    assert doubt in show([heading(), *SMALL, raced]).texts("#failures p")[0]


def test_hostile_names_stay_text(show):
    names = {"kernel": HOSTILE, "size": {HOSTILE: 1}, "param_names": [HOSTILE]}
    first = heading(**names, toolchain=HOSTILE, device=DEVICE | {"name": HOSTILE})
    good = passed(shape(32) | {"params": {HOSTILE: HOSTILE}}, 1)
    bad = failed(shape(64) | {"params": {HOSTILE: "__proto__"}}, reason=HOSTILE, cause=HOSTILE)
    page = show([first, good, bad], width=360)
    assert page.texts("h1") == [f"{HOSTILE} {HOSTILE}=1"]
    assert page.texts("#failures pre") == [HOSTILE]
    assert HOSTILE in page.hover("#landscape-1 .plot .winner")
    assert len(page.texts("script, img")) == 2


@pytest.mark.parametrize(
    "trials",
    [
        [],
        SMALL[:1],
        [failed(shape(32)), failed(shape(64))],
        [failed(shape(32)), failed(shape(64, 2))],
        concluded(sweep(warp_multiples(3))),
    ],
    ids=["none", "one", "all failed in 1-D", "all failed in 2-D", "every 3-D shape"],
)
def test_any_journal_fits_a_narrow_window(show, trials):
    page = show([heading(flops=1e6, bytes=1e6), *trials], width=340)
    assert page.each("html", "node.scrollWidth <= node.clientWidth") == [True]
    assert all(page.each(".plot", "node.querySelector('canvas').width > 200"))
    assert bool(page.texts("#trials td")) == bool(trials)


def test_only_a_page_is_replaced(tune, tmp_path):
    journal = write(tmp_path / "a.jsonl", heading(), *SMALL)
    before = journal.read_text()
    assert "not a web page" in tune("report", journal, "-o", journal, expect=2).stderr
    assert journal.read_text() == before
    assert "needs -o" in tune("report", journal, expect=2).stderr
    for _ in range(2):
        tune("report", journal, "-o", "page")
    assert tune("report", journal, "-o", "/dev/stdout").stdout == (tmp_path / "page").read_text()
