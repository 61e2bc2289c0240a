"""What pip calls to build the package. It needs no other, so it works on a host with no network."""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
VERSION = re.findall(r"^VERSION := (\S+)", (ROOT / "Makefile").read_text(), re.M)[0]
STEM = f"cudatune-{VERSION}"
TAG = "py3-none-" + sysconfig.get_platform().replace("-", "_")

METADATA = f"""\
Metadata-Version: 2.2
Name: cudatune
Version: {VERSION}
Summary: Finds the fastest launch of a CUDA kernel, and refuses the ones that are wrong
Requires-Python: >=3.10
Requires-Dist: numpy>=1.23
"""
DIST_INFO = {
    "METADATA": METADATA,
    "WHEEL": f"Wheel-Version: 1.0\nGenerator: tune\nRoot-Is-Purelib: false\nTag: {TAG}\n",
    "entry_points.txt": "[console_scripts]\ntune = cudatune_command:main\n",
}


def make(*words: str) -> None:
    subprocess.run(["make", f"-j{os.cpu_count()}", *words], cwd=ROOT, check=True)


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    name = f"{STEM}-{TAG}.whl"
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        shutil.copy(HERE / "cudatune_command.py", tree)
        shutil.copytree(HERE / "cudatune", tree / "cudatune", ignore=lambda *_: ["__pycache__"])
        make("install", "DESTDIR=", f"PREFIX={tree}/cudatune/install")
        info = tree / f"{STEM}.dist-info"
        info.mkdir()
        for file, text in DIST_INFO.items():
            (info / file).write_text(text)

        files = {str(at.relative_to(tree)): at for at in sorted(tree.rglob("*")) if at.is_file()}
        record = "".join(record_line(inner, at.read_bytes()) for inner, at in files.items())
        with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
            for inner, at in files.items():
                wheel.write(at, inner)
            wheel.writestr(f"{info.name}/RECORD", f"{record}{info.name}/RECORD,,\n")
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        make("dist", f"TARBALL={scratch}/source.tar.gz")
        subprocess.run(["tar", "-xf", "source.tar.gz"], cwd=scratch, check=True)
        tree = Path(scratch, f"tune-{VERSION}").rename(Path(scratch, STEM))
        (tree / "PKG-INFO").write_text(METADATA)
        shutil.make_archive(str(Path(sdist_directory, STEM)), "gztar", scratch, STEM)
    return f"{STEM}.tar.gz"
