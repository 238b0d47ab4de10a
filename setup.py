"""Compiles the Cython sources: natively for the server and client, and to WebAssembly for the page.

TANKSIM_DEBUG=1 turns on Cython's checks and the address and undefined-behaviour sanitizers.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

DEBUG = os.environ.get("TANKSIM_DEBUG") == "1"
PACKAGE_FOLDERS = {"tanksim": "tanksim", "tanksim.server": "server", "tanksim.bench": "bench"}
HEADERS = Path("build/include")

# A directive at the top of a .pyx would not reach the bodies in the .pxd files.
DIRECTIVES = {
    "language_level": 3,
    "cdivision": True,
    "boundscheck": DEBUG,
    "wraparound": False,
    "initializedcheck": DEBUG,
    "auto_pickle": False,
    "autotestdict": False,
}
# Fused multiply-add would make the native and WebAssembly builds round differently.
EXACT_ARITHMETIC = ["-ffp-contract=off", "-fwrapv"]
EXACT_ARITHMETIC += ["-fno-math-errno", "-fno-trapping-math"]  # faster, with the same results
# Cython's own temporaries drop const, and it emits every inline function whether used or not.
QUIET = ["-Wno-unused-function", "-Wno-discarded-qualifiers", "-Wno-sign-compare"]
QUIET += ["-Wno-maybe-uninitialized"]  # batches fill their arrays only up to a count
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if DEBUG else []
NATIVE_FLAGS = [*EXACT_ARITHMETIC, *SANITIZERS, *QUIET]
NATIVE_FLAGS += ["-O1", "-g"] if DEBUG else ["-O3", "-g0"]

BROWSER_SOURCE = Path("tanksim/_browser.pyx")
WASM_FILE = "web/kernel.wasm"
WASM_FLAGS = ["-target", "wasm32-wasi", "-c", "-Os", "-g0", "-w", "-mbulk-memory"]
WASM_FLAGS += ["-fvisibility=hidden", "-DPy_LIMITED_API=0x030b0000"]
WASM_SIZES = {"VOID_P": 4, "SIZE_T": 4, "LONG": 4, "INT": 4, "WCHAR_T": 4, "SHORT": 2}
WASM_HAS = ["SSIZE_T", "SYS_TYPES_H", "ERRNO_H", "STDDEF_H", "WCHAR_H", "UNISTD_H", "PTHREAD_H"]


def sources(pattern: str) -> dict[Path, Path]:
    """The files that match, each with its path as it is installed."""
    return {
        path: Path(*package.split("."), path.relative_to(folder))
        for package, folder in PACKAGE_FOLDERS.items()
        for path in sorted(Path(folder).rglob(pattern))
    }


def packages() -> list[str]:
    return sorted({".".join(path.parent.parts) for path in sources("*.py").values()})


def stage_headers() -> None:
    """Cython finds a .pxd by its installed name, which for `server` is not its place here."""
    shutil.rmtree(HEADERS, ignore_errors=True)
    for path, installed in (sources("__init__.py") | sources("*.pxd")).items():
        if path != installed:
            (HEADERS / installed).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, HEADERS / installed)


def native_extensions() -> list[Extension]:
    """One extension for each .pyx."""
    return [
        Extension(
            ".".join(installed.with_suffix("").parts),
            [source.as_posix()],
            extra_compile_args=NATIVE_FLAGS,
            extra_link_args=SANITIZERS,
        )
        for source, installed in sources("*.pyx").items()
        if source != BROWSER_SOURCE
    ]


def to_c(extensions: list[Extension]) -> list[Extension]:
    compiled: list[Extension] = cythonize(  # type: ignore[no-untyped-call]
        extensions,
        build_dir="build/cython",
        compiler_directives=DIRECTIVES,
        include_path=[".", str(HEADERS)],
    )
    return compiled


def wasm_headers(folder: Path) -> Path:
    """Python's headers, told that they are on wasm32. The module only has to compile with them."""
    shutil.copytree(sysconfig.get_path("include"), folder, dirs_exist_ok=True)
    lines = [f"#define SIZEOF_{name} {size}" for name, size in WASM_SIZES.items()]
    lines += ["#define SIZEOF_LONG_LONG 8", *(f"#define HAVE_{name} 1" for name in WASM_HAS)]
    (folder / "pyconfig.h").write_text("\n".join(lines) + "\n")
    return folder


def build_wasm(work: Path, target: Path) -> None:
    """The link keeps only what the exports reach, and fails if that touches Python or libm."""
    (c_file,) = to_c([Extension("tanksim._browser", [str(BROWSER_SOURCE)])])[0].sources
    exports = re.findall(r"^cdef public .*?(\w+)\(", BROWSER_SOURCE.read_text(), re.MULTILINE)
    zig, object_file = [sys.executable, "-m", "ziglang"], work / "browser.o"
    caches = {"ZIG_GLOBAL_CACHE_DIR": str(work / "zig"), "ZIG_LOCAL_CACHE_DIR": str(work / "zig")}
    compile_flags = [*WASM_FLAGS, *EXACT_ARITHMETIC, f"-I{wasm_headers(work / 'include')}"]
    link_flags = ["--no-entry", "--gc-sections", "-s", *(f"--export={name}" for name in exports)]
    for command in (
        [*zig, "cc", *compile_flags, c_file, "-o", object_file],
        [*zig, "wasm-ld", *link_flags, object_file, "-o", target],
    ):
        subprocess.run(list(map(str, command)), check=True, env=os.environ | caches)


class BuildExtensionsAndWasm(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def run(self) -> None:
        super().run()
        server = Path("server") if self.inplace else Path(self.build_lib, "tanksim/server")
        (server / WASM_FILE).parent.mkdir(parents=True, exist_ok=True)
        build_wasm(Path(self.build_temp), server / WASM_FILE)


stage_headers()
setup(
    packages=packages(),
    package_dir=PACKAGE_FOLDERS,
    ext_modules=to_c(native_extensions()),
    cmdclass={"build_ext": BuildExtensionsAndWasm},
)
