"""What a spec means for the source that it compiles."""

import json
import os

from tuning import all_ok, buffer, output, scalar, write_spec

SHARE = """
extern "C" __global__ void twice(float *dst, const float *src, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) dst[i] = src[i] * (1 / PARTS * PARTS);
}
extern "C" __global__ void twice_reference(float *dst, const float *src, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) dst[i] = src[i];
}
"""


def test_a_param_written_as_a_float_stays_one(tune):
    params = {"PARTS": [2.0, 4.0]}
    spec = write_spec(tune.folder, code=SHARE, description='"1.5" \\', params=params, block=[128])
    assert all_ok(tune(spec, "--json").json()) == 2
    tune("check", spec, "--measure")  # from the config, which writes 2.0 as 2

    spec = write_spec(tune.folder, code=SHARE, params={"PARTS": [2, 4]}, block=[128])
    assert tune(spec, "--json", expect=1).json()["best"] is None


def test_the_types_of_an_unmangled_kernel_are_checked(tune):
    args = [output("dst"), buffer("src", "int"), scalar("n")]
    spec = write_spec(tune.folder, code=SHARE, options=["-DPARTS=1"], args=args)
    assert "'src' is int in the spec and float in the kernel" in tune(spec, expect=2).stderr


def test_a_size_may_have_a_functions_name(tune):
    args = [
        output("dst", count="len"),
        buffer("src", count="max(len, max)"),
        scalar("n", value="len"),
    ]
    spec = write_spec(tune.folder, size={"len": 100, "max": 200}, args=args, threads=["len"])
    assert all_ok(tune(spec, "--json").json()) == 4
    assert "long long len" in tune("header", spec).stdout


def test_the_cache_drops_what_was_used_longest_ago(tune):
    cache = tune.folder / "cache"
    for shelf in range(256):
        folder = cache / "tune" / f"{shelf:02x}"
        folder.mkdir(parents=True)
        for name, used in (("old", 1000), ("recent", 2000)):
            with (folder / name).open("wb") as sparse:
                sparse.truncate(5 << 20)
            os.utime(folder / name, (used, used))
    tune(write_spec(tune.folder), env={"XDG_CACHE_HOME": cache})

    (entry,) = cache.glob("tune/*/" + "?" * 30)
    assert {path.name for path in entry.parent.iterdir()} == {entry.name, "recent"}


def test_a_param_that_nothing_uses_gets_a_warning(tune):
    params = {"PRATS": [1, 2], "SPARE": [1], "BLOCK": [64], "BYTES": [0], "FLAG": [""]}
    keys = {"block": ["BLOCK"], "shared": "BYTES", "options": ["-DPARTS=1", "{FLAG}"]}
    spec = write_spec(tune.folder, code=SHARE + "// SPARE", params=params, **keys)
    done = tune(spec, "--size", "100,200", "--json")
    for line in done.stdout.splitlines():
        misspelt, spare = (each for each in json.loads(line)["warnings"] if "never used" in each)
        assert "PRATS" in misspelt and "did you mean 'PARTS'?" in misspelt
        assert "SPARE" in spare and "remove it" in spare
    for said in (done, tune("try", spec), tune("space", spec)):
        assert said.stderr.count("is never used") == 2
