"""Compiles the Cython sources: natively for the server and client, and to WebAssembly for the page.

The native modules are compiled with GCC or Clang where one works, and otherwise with Zig.

TANKSIM_DEBUG=1 turns on Cython's checks and the address and undefined-behaviour sanitizers.
TANKSIM_TARGET_PYTHON is the folder of another system's Python to compile for: see .ci/build_wheel.
"""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

AnyPath = str | os.PathLike[str]

DEBUG = os.environ.get("TANKSIM_DEBUG") == "1"
TARGET_PYTHON = os.environ.get("TANKSIM_TARGET_PYTHON")
PLATFORM = sysconfig.get_platform()
WINDOWS, MACOS = PLATFORM.startswith("win"), PLATFORM.startswith("macosx")
JOBS = min(os.cpu_count() or 1, 16)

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
QUIET += ["-Wno-unknown-warning-option"]  # Clang lacks some of the above
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if DEBUG else []
NATIVE_FLAGS = [*EXACT_ARITHMETIC, *SANITIZERS, *QUIET]
NATIVE_FLAGS += ["-O1", "-g"] if DEBUG else ["-O3", "-g0"]
# Python's own flags supply most of these to GCC and Clang.
ZIG_FLAGS = ["-shared", "-s", "-w", "-mcpu=baseline", "-fomit-frame-pointer", "-DNDEBUG"]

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
            depends=["setup.py"],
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
        nthreads=JOBS,
    )
    return compiled


def succeeds(*command: AnyPath) -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def has_compiler() -> bool:
    """Whether the configured compiler works. MSVC never would: it has no vector extensions."""
    if WINDOWS or TARGET_PYTHON:
        return False
    if MACOS and not succeeds("xcode-select", "-p"):
        return False  # `cc` would open a dialog that offers the developer tools
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC"))
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.c")
        source.write_text("#include <stdlib.h>\nint lanes __attribute__((vector_size(16)));\n")
        return succeeds(*compiler, "-shared", "-fPIC", source, "-o", source.with_suffix(".so"))


def zig(*arguments: AnyPath) -> None:
    cache = str(Path("build/zig").resolve())
    caches = {"ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache}
    command = [sys.executable, "-m", "ziglang", *map(str, arguments)]
    if subprocess.run(command, env={**caches, **os.environ}).returncode:
        sys.exit(f"error: this failed: {shlex.join(command)}")


def python_headers() -> Path:
    folder = Path(sysconfig.get_path("include"))
    if TARGET_PYTHON:
        (folder,) = Path(TARGET_PYTHON).glob("include" if WINDOWS else "include/python3.*")
    if not (folder / "Python.h").exists():
        sys.exit(
            f"error: tanksim needs Python's headers, and {folder} has no Python.h. Install them "
            "(python3-dev on Debian and Ubuntu, python3-devel on Fedora), "
            "or use a Python from conda or uv, which has them."
        )
    return folder


def zig_target_flags() -> list[str]:
    """The target is always named, or Zig would look for the system's own C library."""
    # A universal Python on macOS names no one processor.
    machine = platform.machine() if PLATFORM.endswith("universal2") else PLATFORM
    cpu = "aarch64" if machine.endswith(("aarch64", "arm64")) else "x86_64"
    if not machine.endswith(("aarch64", "arm64", "x86_64", "amd64")):
        sys.exit(f"error: on {PLATFORM}, tanksim needs GCC or Clang.")
    if WINDOWS:
        (library,) = Path(TARGET_PYTHON or sys.base_prefix).glob("libs/python3[0-9][0-9].lib")
        return ["-target", f"{cpu}-windows-gnu", "-DMS_WIN64", str(library), "-lws2_32"]
    if MACOS:
        return ["-target", f"{cpu}-macos.11.0", "-undefined", "dynamic_lookup"]
    libc = "musl" if "musl" in sysconfig.get_config_var("HOST_GNU_TYPE") else "gnu.2.28"
    # Debian's pyconfig.h includes another, which is beside Python's folder.
    return ["-target", f"{cpu}-linux-{libc}", "-idirafter", str(python_headers().parent)]


def is_stale(target: Path, inputs: list[AnyPath]) -> bool:
    newest = max(Path(name).stat().st_mtime for name in inputs)
    return not target.exists() or target.stat().st_mtime < newest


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
    source = BROWSER_SOURCE.read_text(encoding="utf-8")
    exports = re.findall(r"^cdef public .*?(\w+)\(", source, re.MULTILINE)
    headers, object_file = wasm_headers(work / "include"), work / "browser.o"
    link_flags = ["--no-entry", "--gc-sections", "-s", *(f"--export={name}" for name in exports)]
    target.parent.mkdir(parents=True, exist_ok=True)
    zig("cc", *WASM_FLAGS, *EXACT_ARITHMETIC, f"-I{headers}", c_file, "-o", object_file)
    zig("wasm-ld", *link_flags, object_file, "-o", target)


class BuildExtensionsAndWasm(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        if self.editable_mode:  # pip's folder is temporary, so the next build would start afresh
            self.build_lib = f"build/lib.{PLATFORM}-{sys.implementation.cache_tag}"

    def run(self) -> None:
        if has_compiler():
            super().run()
        else:
            self.run_zig()
        server = Path("server") if self.inplace else Path(self.build_lib, "tanksim/server")
        build_wasm(Path("build/wasm"), server / WASM_FILE)

    def build_extensions(self) -> None:
        self.for_each_extension(self.build_extension)

    def for_each_extension(self, build: Callable[[Extension], object]) -> None:
        """After Ctrl-C or a failure it starts no more, which setuptools' own pool would."""
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(build, self.extensions))

    def run_zig(self) -> None:
        if DEBUG:
            sys.exit("error: TANKSIM_DEBUG=1 needs GCC or Clang, for their sanitizers.")
        self.for_each_extension(self.compile_with_zig)
        if self.inplace:
            self.copy_extensions_to_source()

    def compile_with_zig(self, extension: Extension) -> None:
        name = self.get_ext_filename(extension.name)  # type: ignore[no-untyped-call]
        module = Path(self.build_lib, name)
        if self.force or is_stale(module, [*extension.sources, *extension.depends]):
            print(f"compiling {extension.name} with Zig", flush=True)
            flags = [*ZIG_FLAGS, *NATIVE_FLAGS, f"-I{python_headers()}", *zig_target_flags()]
            module.parent.mkdir(parents=True, exist_ok=True)
            # Windows' linker writes more files beside the module, which no wheel should hold.
            with tempfile.TemporaryDirectory(dir="build") as folder:
                zig("cc", *extension.sources, *flags, "-o", Path(folder, module.name))
                Path(folder, module.name).replace(module)
            module.touch()  # Zig's cache may hold it with an older date


if __name__ == "__main__":  # Cython's workers may import this file
    python_headers()
    stage_headers()
    setup(
        packages=packages(),
        package_dir=PACKAGE_FOLDERS,
        ext_modules=to_c(native_extensions()),
        cmdclass={"build_ext": BuildExtensionsAndWasm},
    )
