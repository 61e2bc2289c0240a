"""`tune check`."""

import json
import shlex

import pytest
from production import commit, covering, entry, shape, write_kernel
from tuning import edit


def check(tune, *words, expect):
    report = tune("check", *words, "--json", expect=expect).json()
    assert report["ok"] == (expect == 0)
    return report["entries"]


def statuses(tune, *words, expect):
    return [each["status"] for each in check(tune, *words, expect=expect)]


def edit_harmlessly(path):
    edit(path, "= i + 1;", "= (i + 1);")


def test_an_edit_makes_every_entry_stale_with_its_own_command(tune):
    kernel = write_kernel(tune.folder, "it's $k")
    commit(tune, kernel, [covering(64, 32), covering(128, 32, cache="cold")], "my configs")
    commit(tune, "matmul", [covering(64, 32, axes=2)], "my configs")
    where = ["--configs", "my configs"]
    assert statuses(tune, *where, expect=0) == ["ok"] * 3

    edit_harmlessly(tune.folder / "it's $k.cu")
    first, second, matmul = check(tune, *where, expect=1)
    assert [first["status"], second["status"], matmul["status"]] == ["stale", "stale", "ok"]
    assert shlex.split(first["mend"]) == ["tune", kernel, "--size", "64", *where]
    assert shlex.split(second["mend"]) == [
        "tune",
        kernel,
        "--size",
        "128",
        "--cache",
        "cold",
        *where,
    ]
    assert shlex.split(first["refresh"]) == ["tune", "check", kernel, "--refresh", *where]
    text = tune("check", *where, expect=1).stdout
    assert first["mend"] in text and "1 ok, 2 stale" in text


def test_what_the_kernel_cannot_see_leaves_it_fresh(tune):
    kernel = write_kernel(tune.folder)
    source, common = tune.folder / "k.cu", tune.folder / "common.h"
    common.write_text("__device__ int one() { return 1; }\n__device__ int two() { return 2; }\n")
    plain = '#include "common.h"\n' + source.read_text().replace("i + 1", "i + one()")
    source.write_text(plain)
    commit(tune, kernel, [covering(64, 32)])

    edit(common, "return 2;", "return 1 + 1; /* why */")
    more = plain.replace("    ", "\t") + "__global__ void other(int *out) { *out = two(); }"
    write_kernel(tune.folder, source=more, size={"n": 64}, flops="n", bytes="4 * n")
    assert statuses(tune, expect=0) == ["ok"]
    edit(common, "return 1;", "return 0;")
    assert statuses(tune, expect=1) == ["stale"]


@pytest.mark.parametrize(
    "change, reason",
    [
        (shape([2048], [1]), "limit of 1,024"),
        (shape([32], [1]), "grid is 1, but the spec gives 2"),
        (shape([32, 2], [2]), "does not allow block 32x2"),
        (shape([96], [1]), "does not allow block 96"),
        (shape([32], [2], 16), "shared memory"),
        (shape([128], [1]), "block_x <= n"),
        ({"params": {"P": 3}}, "P=3"),
    ],
)
def test_an_entry_edited_by_hand_is_illegal(tune, change, reason):
    keys = {"block": [[32, 128]], "params": {"P": [1]}, "restrict": ["block_x <= n + 32"]}
    tuned = entry(64, shape([32], [2]), params={"P": 1})
    commit(tune, write_kernel(tune.folder, **keys), [tuned | change])
    [found] = check(tune, expect=1)
    assert found["status"] == "illegal" and reason in found["reason"]
    assert found["mend"] == "tune k.json --size 64" and "refresh" not in found


def test_shared_memory_is_held_to_the_entrys_architecture(tune):
    launch = shape([32], [2], 100_000)
    entries = [entry(64, launch, device=f"GPU {arch}", arch=arch) for arch in [200, 75, 90]]
    commit(tune, write_kernel(tune.folder, shared=100_000), entries)
    assert statuses(tune, expect=1) == ["ok", "illegal", "ok"]


def test_what_is_missing(tune):
    assert "no configs" in tune("check", expect=1).stderr
    kernel = write_kernel(tune.folder)
    [found] = check(tune, kernel, expect=1)
    assert (found["status"], found["mend"]) == ("missing", "tune k.json")

    commit(tune, kernel, [covering(64, 32), covering(128, 32, device="GPU B")])
    missing = [(each["device"], each["size"]) for each in check(tune, "--size", 64, expect=1)[2:]]
    assert missing == [("GPU B", {"n": 64})]
    assert statuses(tune, "--require-device", "GPU B", expect=0) == ["ok", "ok"]
    assert statuses(tune, "--require-device", "GPU C", expect=1)[2:] == ["missing"]

    (tune.folder / kernel).unlink()
    assert "is gone" in check(tune, expect=1)[0]["reason"]


def test_a_spec_with_no_config_gets_a_warning(tune):
    (tune.folder / "kernels").mkdir()
    write_kernel(tune.folder / "kernels", "forgotten")
    commit(tune, "kernels/" + write_kernel(tune.folder / "kernels"), [covering(64, 32)])
    [warning] = tune("check").stderr.splitlines()
    assert "kernels/forgotten.json has no config" in warning


def test_a_name_means_the_spec_that_its_config_was_tuned_from(tune):
    (tune.folder / "src").mkdir()
    commit(tune, "src/" + write_kernel(tune.folder / "src", "matmul"), [covering(64, 32)])
    assert statuses(tune, "matmul", expect=0) == ["ok"]
    edit_harmlessly(tune.folder / "src/matmul.cu")
    assert check(tune, "matmul", expect=1)[0]["mend"] == "tune src/matmul.json --size 64"
    (tune.folder / "src/matmul.json").unlink()
    assert "is gone" in check(tune, expect=1)[0]["reason"]


def test_a_config_with_the_fewest_keys_holds_without_the_folder_of_its_spec(tune):
    least = covering(64, 32, axes=2)
    del least["sm_count"]
    path = commit(tune, "matmul", [least])
    path.write_text(json.dumps(json.loads(path.read_text()) | {"spec": "../kernels/matmul.json"}))
    assert statuses(tune, expect=0) == statuses(tune, "matmul", expect=0) == ["ok"]
    assert tune("header", "matmul", "matmul").stdout == tune("header", "matmul").stdout


def test_a_waived_race_check_stays_waived(tune):
    source = """extern "C" __global__ void fill(float *out, int n) {
        __shared__ float own[64];
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        *(volatile float *)&own[threadIdx.x] = i + 1;
        if (i < n) out[i] = own[threadIdx.x];
    }"""
    tune(write_kernel(tune.folder, source=source, block=[[64]]), "--no-race-check")
    edit_harmlessly(tune.folder / "k.cu")
    assert check(tune, expect=1)[0]["mend"].endswith(" --no-race-check")


def test_entries_of_renamed_dimensions_are_pruned_on_request(tune):
    old = covering(64, 32) | {"size": {"rows": 64}}
    config = commit(tune, write_kernel(tune.folder), [covering(32, 32), old])
    assert check(tune, expect=1)[1]["mend"] == "tune check k.json --prune"
    assert statuses(tune, "--prune", expect=0) == ["ok", "pruned"]
    assert [each["size"] for each in json.loads(config.read_text())["entries"]] == [{"n": 32}]


def test_a_merge_conflict_is_bad_input(tune):
    config = commit(tune, write_kernel(tune.folder), [covering(64, 32)])
    config.write_text("<<<<<<< HEAD\n" + config.read_text())
    message = tune("check", expect=2).stderr
    assert "configs/k.json" in message and "merge conflict" in message


def test_measuring_needs_a_gpu(real_tune):
    commit(real_tune, write_kernel(real_tune.folder), [covering(64, 32)])
    real_tune("check", "--measure", env={"CUDA_VISIBLE_DEVICES": ""}, expect=3)


def test_a_refresh_renews_what_holds_and_nothing_else(any_tune):
    tune = any_tune
    reference = {"source": "reference.c", "function": "reference"}
    (tune.folder / "reference.c").write_text(
        "void reference(float *out, int n) { for (int i = 0; i < n; i++) out[i] = i + 1; }\n"
    )
    tune(write_kernel(tune.folder, block=[[64]], reference=reference))
    path, source = tune.folder / "configs" / "k.json", tune.folder / "k.cu"
    config = json.loads(path.read_text())
    [tuned] = config["entries"]
    elsewhere = tuned | {"device": "Z, elsewhere"}
    path.write_text(json.dumps(config | {"entries": [tuned | {"ticket": 7}, elsewhere]}))
    here, there = check(tune, "--measure", expect=0)
    assert here["measured_us"] > 0 and "measured_us" not in there

    edit_harmlessly(source)
    assert statuses(tune, "--measure", expect=1) == ["stale", "stale"]
    assert statuses(tune, "--refresh", expect=1) == ["refreshed", "stale"]
    assert statuses(tune, expect=1) == ["ok", "stale"]
    renewed, untouched = json.loads(path.read_text())["entries"]
    assert renewed["ticket"] == 7 and renewed["any_size"] and untouched == elsewhere

    before = path.read_bytes()
    sound = source.read_text()
    source.write_text(sound.replace("i + 1", "i + 2"))
    failed = check(tune, "--refresh", expect=1)[0]
    assert failed["status"] == "failed" and failed["reason"].startswith("wrong")
    assert path.read_bytes() == before

    source.write_text(sound.replace("if (i < n)", ""))
    narrowed = check(tune, "--refresh", expect=1)[0]
    assert narrowed["status"] == "refreshed" and "any size" in narrowed["reason"]
    assert not json.loads(path.read_text())["entries"][0]["any_size"]


def test_an_older_audit_is_a_warning_that_a_refresh_ends(tune):
    kernel = write_kernel(tune.folder, block=[[32, 64]])
    tune(kernel)
    assert "older audit" not in tune("check").stderr
    path = tune.folder / "configs" / kernel
    config = json.loads(path.read_text())
    del config["entries"][0]["audit"]
    path.write_text(json.dumps(config))
    warning = tune("check").stderr
    assert "1 entry from an older audit" in warning
    assert "older audit" not in tune(*shlex.split(warning.split("run: ")[1])[1:]).stderr
    assert "older audit" not in tune("check").stderr
