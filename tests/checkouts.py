"""Copies of the project, for tests of installing."""

import shutil
import subprocess

from runner import ROOT


def lend_objects(checkout):
    """Saves compiling the same sources again. Each must be there, and the link is a new one."""
    for source in ROOT.glob("tuner/**/*.*"):
        assert (checkout / source.relative_to(ROOT)).read_bytes() == source.read_bytes()
    for library in ["include", "lib"]:
        shutil.copytree(ROOT / ".deps" / library, checkout / ".deps" / library, symlinks=True)
    (checkout / "build").mkdir()
    shutil.copy(ROOT / "build" / "service_kernels.fatbin", checkout / "build")
    for objects in ["build/obj", "build/pic"]:
        shutil.copytree(ROOT / objects, checkout / objects, copy_function=shutil.copy)
    (checkout / "build/obj/tuner/emit/header.o").unlink()


def make_repository(folder):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "release"]:
        subprocess.run([*git, *words], cwd=folder, check=True)
