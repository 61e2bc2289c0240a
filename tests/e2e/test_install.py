"""Installing from a checkout, a tarball, a package and a clone; and the example's two builds."""

import json
import os
import re
import shutil

import pytest
from checkouts import lend_objects, make_repository
from production import commit, commit_products, covering, run, write_kernel
from runner import REAL, ROOT, Tune
from toolkit import TOOLKIT

EXAMPLE = ROOT / "examples" / "products"


def make(folder, *words):
    return run("make", f"CUDA_HOME={TOOLKIT}", *words, cwd=folder)


def install(prefix, *words):
    make(ROOT, "-o", "build/tune", "install", f"PREFIX={prefix}", *words)


def user_of(prefix, folder):
    folder.mkdir()
    return Tune(prefix / "bin" / "tune", folder, os.environ | {"XDG_CACHE_HOME": folder / "cache"})


def check_installation(prefix, folder):
    """All of the main job that needs no GPU: find a kernel, list its space, and compile it."""
    tune = user_of(prefix, folder)
    assert (
        tune("space", "matmul", "--size", 64, "--device", "h100", "--json").json()["legal"] == 464
    )
    commit_products(tune)
    tune("header", "matmul", "--embed", "-o", "tuned.h", "--depfile", "tuned.d")
    assert (
        f"{prefix}/share/tune/kernels/matmul.cu".replace(" ", "\\ ")
        in (folder / "tuned.d").read_text()
    )
    libraries = run("ldd", tune.program, cwd=folder)
    assert "not found" not in libraries and ".deps" not in libraries
    assert "replay" in tune("matmul", env={"CUDA_VISIBLE_DEVICES": ""}, expect=3).stderr
    assert list((prefix / "share/tune/schema").glob("*.json"))

    libraries = run("ldd", prefix / "lib/tune/libtune-inject.so", cwd=folder)
    assert "not found" not in libraries and ".deps" not in libraries
    program = ["env", f"LD_LIBRARY_PATH={ROOT}/build/standin/lib"]
    program.append(ROOT / "build/programs/standin/nested")
    kernel, _ = tune("capture", "--json", "--", *program).json_lines()
    assert (folder / kernel["capture"] / "capture.json").exists()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    install("/opt/my tune", f"DESTDIR={stage}")
    return stage / "opt" / "my tune"


@pytest.fixture
def unpacked(tmp_path):
    make(ROOT, "dist")
    version = run(REAL, "--version", cwd=ROOT).split()[1]
    run("tar", "-xf", ROOT / "build" / f"tune-{version}.tar.gz", cwd=tmp_path)
    return tmp_path / f"tune-{version}"


def test_a_staged_install_runs_where_it_lies(prefix, tmp_path):
    check_installation(prefix, tmp_path / "work")


def test_the_tarball_its_clone_and_its_package(unpacked, tmp_path):
    make_repository(unpacked)
    run("git", "clone", "-q", unpacked.as_uri(), "clone", cwd=tmp_path)
    shutil.rmtree(unpacked / ".git")

    for checkout, name in [(unpacked, "tarball"), (tmp_path / "clone", "cloned")]:
        lend_objects(checkout)
        make(checkout, "install", f"PREFIX={tmp_path / name}")
    make(unpacked, "deb")
    [package] = (unpacked / "build").glob("tune_*.deb")
    assert "libc6" in run("dpkg-deb", "--field", package, "Depends", cwd=tmp_path)
    run("dpkg-deb", "--extract", package, "root", cwd=tmp_path)
    shutil.rmtree(unpacked)
    shutil.rmtree(tmp_path / "clone")

    for name in ["tarball", "cloned", "root/usr"]:
        check_installation(tmp_path / name, tmp_path / f"work of {name[:4]}")


def test_uninstall_leaves_no_file(tmp_path):
    install(tmp_path)
    make(ROOT, "uninstall", f"PREFIX={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


@pytest.mark.parametrize(
    "wanted, is_found",
    [
        ("", True),
        ("0.0.1", True),
        ("99", False),
        ("0.0.1...99", True),
        ("0.0.1...{version}", True),
        ("{version}...<99", True),
        ("0.0.1...<{version}", False),
        ("0.0.1...0.0.2", False),
        ("98...99", False),
    ],
)
def test_cmake_honours_versions_and_ranges(prefix, tmp_path, wanted, is_found):
    version = run(REAL, "--version", cwd=ROOT).split()[1]
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(user NONE)\n"
        f"find_package(tune {wanted.format(version=version)} QUIET NO_DEFAULT_PATH"
        f' PATHS "{prefix}")\nmessage("found: ${{tune_FOUND}}")\n'
    )
    assert f"found: {int(is_found)}" in run("cmake", "-S", ".", "-B", "build", cwd=tmp_path)


def complete(prefix, *words):
    script = """source "$1/share/bash-completion/completions/tune"; PATH=$1/bin:$PATH
        COMP_WORDS=(tune "${@:2}"); COMP_CWORD=$(($# - 1))
        _tune tune "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    return run("bash", "-c", script, "-", prefix, *words, cwd=prefix).split()


def test_the_manual_and_completion_have_every_command_and_option(prefix):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "share/man/man1/tune.1", cwd=prefix)
    assert "warning:" not in page
    listing = run(REAL, "--help", cwd=prefix).split("\nCommands")[1]
    commands = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    assert "header" in commands and set(commands) <= set(complete(prefix, ""))
    for command in [[], *([name] for name in commands)]:
        text = run(REAL, *command, "--help", cwd=prefix)
        options = re.findall(r"^ +(?:-\w, )?(--[a-z0-9-]+)", text, re.MULTILINE)
        assert options and complete(prefix, *command, "--") == options
        assert all(line.strip() in page for line in text.splitlines() if line.isascii())


@pytest.mark.parametrize(
    "line, offered",
    [
        ("hea", ["header"]),
        ("matm", ["matmul"]),
        ("header matmul sge", ["sgemm"]),
        ("header --embed sge", ["sgemm"]),
        ("header --em", ["--embed"]),
        ("header --no", ["--no-embed"]),
        ("header --allow-stale sge", ["sgemm"]),
        ("header -o m", []),
        ("matmul --cache ", ["warm", "cold"]),
        ("space matmul --device h1", ["h100"]),
    ],
)
def test_completion(prefix, line, offered):
    assert complete(prefix, *line.split(" ")) == offered


def example_builder(system, tune, prefix):
    """Returns a function that builds the example into build/."""
    configs, build = tune.folder / "configs", tune.folder / "build"
    env = {"XDG_CACHE_HOME": tune.env["XDG_CACHE_HOME"], "CUDA_HOME": TOOLKIT}
    if system == "make":
        words = [
            "make",
            "-C",
            EXAMPLE,
            f"TUNE={tune.program}",
            f"CONFIGS={configs}",
            f"BUILD={build}",
        ]
    else:
        settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCUDAToolkit_ROOT={TOOLKIT}"]
        run("cmake", "-S", EXAMPLE, "-B", build, *settings, f"-DCONFIGS={configs}", cwd=tune.folder)
        words = ["cmake", "--build", build]
    return lambda: run(*words, cwd=tune.folder, env=env)


@pytest.mark.parametrize("system", ["make", "cmake"])
def test_the_example_follows_its_configs(prefix, tmp_path, system):
    tune = user_of(prefix, tmp_path / "work")
    config = commit_products(tune)
    build = example_builder(system, tune, prefix)
    assert "warning" not in build()
    program = tune.folder / "build" / "products"
    built_at = program.stat().st_mtime_ns
    build()
    assert program.stat().st_mtime_ns == built_at

    config.write_text(config.read_text().replace("GPU A", "Another GPU"))
    build()
    assert b"Another GPU" in program.read_bytes()


@pytest.mark.parametrize(
    ("words", "fault"),
    [("NO_EMBED ALLOW_STALE", None), ("NO_EMBED", "is stale"), ("EMBED NO_EMBED", "Usage")],
)
def test_cmake_passes_on_the_headers_options(prefix, tmp_path, words, fault):
    tune = user_of(prefix, tmp_path / "work")
    source = "__global__ void fill(float *out, int n) { out[0] = STEP; }"
    spec = write_kernel(tune.folder, source=source, params={"STEP": [1, 2]})
    commit(tune, spec, [covering(64, 32, params={"STEP": 2})])
    (tune.folder / "k.cu").write_text(source.replace("STEP", "2 * STEP"))
    (tune.folder / "main.c").write_text('#include "tuned.h"\nint main(void) { return 0; }\n')
    (tune.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(user C)\nfind_package(tune REQUIRED)\n"
        f"add_executable(app main.c)\ntune_add_header(app KERNELS {spec} {words})\n"
    )
    script = 'cmake -B build -DCMAKE_PREFIX_PATH="$0" && cmake --build build || exit 1'
    said = run("sh", "-c", script, prefix, cwd=tune.folder, expect=int(bool(fault)))
    if fault:
        assert fault in said
    else:
        assert "k_launch" not in (tune.folder / "build/app_tuned/tuned.h").read_text()


@pytest.mark.gpu
def test_an_install_tunes_and_the_example_runs_what_it_found(card, prefix, tmp_path):
    tune = user_of(prefix, tmp_path / "work")
    tune("matmul", "--size", 256, "--budget", 40)
    tune("sgemm", "--size", 256, "--budget", 8, "--no-race-check")
    assert json.loads((tune.folder / "configs/matmul.json").read_text())["spec"] == "matmul"
    example_builder("make", tune, prefix)()
    output = run("build/products", 256, 256, cwd=tune.folder)
    found = re.findall(r"match: ([a-z ]+), answer: right", output)
    assert found == ["exact", "exact", "nearest size", "nearest size"], output
    assert output.count("ratio") == 2
