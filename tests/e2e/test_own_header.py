"""A kernel's file that includes the header which is generated from it."""

import pytest
from production import run
from toolkit import TOOLKIT
from tuning import INDEX, all_ok, config_path, edit, write_spec

KERNELS = f"""
__global__ void twice(float *dst, const float *src, int n) {{
    {INDEX}
    if (i < n) dst[i] = src[i] * 2;
}}
__global__ void twice_reference(float *dst, const float *src, int n) {{
    {INDEX}
    if (i < n) dst[i] = src[i] + src[i];
}}
"""
LOOK_UP = """
void run(const tune_device *device, float *dst, const float *src, int n) {
    twice_config_t k = twice_config(device, n);
    if (k.match != TUNE_MATCH_NONE) twice<<<k.grid[0], k.block[0]>>>(dst, src, n);
}
int main() { run(nullptr, nullptr, nullptr, 0); }
"""
LAUNCH = "int run(float *dst, const float *src, int n) { return twice_launch(0, n, dst, src, n); }"


def write_project(folder, header="tuned.h", launcher=LOOK_UP, **keys):
    return write_spec(folder, code=f'#include "{header}"\n{KERNELS}{launcher}', **keys)


@pytest.mark.parametrize(
    ("compiler", "header", "launcher", "flags"),
    [("nvrtc", "tuned.h", LOOK_UP, []), ("nvcc", "gen/shapes.h", LAUNCH, ["--embed"])],
    ids=["look-up", "launch"],
)
def test_from_a_clean_clone_to_an_object_file(tune, compiler, header, launcher, flags):
    spec = write_project(tune.folder, header, launcher, compiler=compiler)
    tune("try", spec, "--block", 64)
    assert all_ok(tune(spec, "--json").json()) == 4
    config = config_path(tune.folder).read_text()

    texts = set()
    for _ in ("missing", "there"):
        tune("check")
        tune("header", spec, *flags, "-o", header, "--depfile", "deps")
        texts.add((tune.folder / header).read_text())
        target, inputs = (tune.folder / "deps").read_text().split(":", 1)
        assert target == header and "twice.cu" in inputs and header not in inputs
    assert len(texts) == 1
    run(TOOLKIT / "bin/nvcc", "-c", "twice.cu", cwd=tune.folder)

    assert tune(spec, "--json").json()["resumed"] == 4
    assert config_path(tune.folder).read_text() == config
    tune(spec, "--size", 2000)
    tune("header", spec, *flags, "-o", header)
    assert (tune.folder / header).read_text() not in texts
    tune("check")
    (tune.folder / header).unlink()
    tune("check", "--measure")


def test_adopting_the_header_keeps_the_config_fresh(tune):
    tune(write_spec(tune.folder, code=KERNELS))
    write_project(tune.folder)
    tune("check")
    edit(tune.folder / "twice.cu", "* 2", "* 2.0f")
    assert "stale" in tune("check", expect=1).text


def test_a_host_reference_may_share_the_file(tune):
    plain = """
void plain(float *dst, const float *src, int n) { while (n--) dst[n] = src[n] * 2; }
"""
    reference = {"source": "twice.cu", "function": "plain"}
    spec = write_project(tune.folder, launcher=LOOK_UP + plain, reference=reference, block=[64])
    assert all_ok(tune(spec, "--json").json()) == 1


def test_a_file_saved_on_windows_keeps_its_line_numbers(real_tune):
    spec = write_project(real_tune.folder, launcher=LOOK_UP + "__device__ int f() { return x; }")
    source = real_tune.folder / "twice.cu"
    text = source.read_text().replace("twice_config(", "twice_\\\nconfig(")
    source.write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    said = real_tune("try", spec, "--device", "h100", expect=1).text
    assert f'twice.cu({len(text.splitlines())}): error: identifier "x"' in said


@pytest.mark.parametrize("header", ["tuned.h", "shapes.h"])
def test_a_misspelt_include_is_still_an_error(real_tune, header):
    spec = write_project(real_tune.folder, header, '#include "comon.h"\n' + LOOK_UP)
    said = real_tune("try", spec, "--device", "h100", expect=1).text
    assert "comon.h" in said
    assert ("cannot tell which one" in said) == (header == "shapes.h")


def test_a_clone_with_two_missing_headers_is_told_what_to_do(tune):
    spec = write_project(tune.folder, "shapes.h")
    tune(spec)
    write_project(tune.folder, "shapes.h", '#ifdef _WIN32\n#include "port.h"\n#endif' + LOOK_UP)
    assert """put "tuned" in that one's name""" in tune("header", spec, expect=1).stderr


def test_device_code_cannot_use_the_header(real_tune):
    spec = write_project(real_tune.folder)
    edit(real_tune.folder / "twice.cu", "* 2", "* TUNE_MATCH_NEAREST_SIZE")
    said = real_tune("try", spec, "--device", "h100", expect=2).stderr
    assert "twice.cu:5: device code depends, through 'TUNE_MATCH_NEAREST_SIZE'" in said
