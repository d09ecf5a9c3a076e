"""Builds libgradstep with meson, and links it with step.c into one shared library."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parents[2]
LIBRARY_ALONE = ["-Dprograms=disabled", "-Dtests=disabled", "-Dmpi=disabled", "-Dopenmp=enabled"]


def version() -> str:
    project = ROOT / "meson.build"
    if not project.is_file():
        sys.exit("gradstep-torch builds only from bindings/pytorch in a whole copy of gradstep")
    return str(re.findall(r"\bversion: '(.*)'", project.read_text())[0])


def compiler() -> list[str]:
    command = shlex.split(os.environ.get("CC") or "cc")
    if not shutil.which(command[0]):
        sys.exit(
            f"gradstep-torch needs a C compiler, and there is no '{command[0]}' on the PATH. "
            "Install gcc (on Debian and Ubuntu: apt install gcc libc6-dev), or set CC."
        )
    return command


def run(*command: str | Path) -> None:
    if not shutil.which(command[0]):
        sys.exit(f"gradstep-torch needs {command[0]} on the PATH: pip install meson ninja")
    if subprocess.run(command, check=False).returncode != 0:
        sys.exit(f"gradstep-torch was not built: {command[0]} failed, and says why above")


class BuildNative(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        return str(Path(*fullname.split(".")).with_suffix(".so"))

    def build_extension(self, ext: Extension) -> None:
        link = [*compiler(), "-shared", "-fPIC", "-O2"]
        target = Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as build:
            run("meson", "setup", *LIBRARY_ALONE, build, ROOT)
            run("ninja", "-C", build, "src/libgradstep.a")
            # No OpenMP runtime is linked. This empty stand-in makes the library depend on
            # PyTorch's, so that the loader finds OpenMP for both in the same place.
            torch = Path(build, "libtorch_cpu.so")
            run(*link, "-xc", os.devnull, f"-Wl,-soname,{torch.name}", "-o", torch)
            library = [
                "-Wl,--whole-archive",
                f"{build}/src/libgradstep.a",
                "-Wl,--no-whole-archive",
            ]
            needed = ["-Wl,--no-as-needed", str(torch), "-lm", "-pthread", "-Wl,-Bsymbolic"]
            run(*link, f"-I{ROOT}/include", *ext.sources, *library, *needed, "-o", target)


setup(
    version=version(),
    ext_modules=[Extension("gradstep_torch.libgradstep_torch", ["step.c"])],
    cmdclass={"build_ext": BuildNative},
)
