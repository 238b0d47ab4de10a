"""Runs a Python file of the user's: a mode or a bot."""

import sys
import traceback
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, module_from_spec
from pathlib import Path
from types import ModuleType

from tanksim._util.validation import read_at_most

MAX_FILE_BYTES = 16 << 20


def run_file(path: Path, module_name: str) -> ModuleType:
    """Whatever it raises becomes a ValueError that gives the line."""
    source = read_at_most(path, MAX_FILE_BYTES)
    spec = ModuleSpec(module_name, SourceFileLoader(module_name, str(path)))
    module = sys.modules[module_name] = module_from_spec(spec)
    module.__file__ = str(path)
    if (folder := str(path.parent.resolve())) not in sys.path:
        sys.path.append(folder)  # so that it can import the files beside it
    try:
        text = decode_source(source)
    except (SyntaxError, UnicodeError):
        raise ValueError("Python cannot read its encoding: save it as UTF-8") from None
    try:
        exec(compile(text, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f"line {frame.lineno}: " for frame in frames if frame.filename == str(path)]
        raise ValueError(f"{''.join(lines[-1:])}{type(error).__name__}: {error}") from None
    return module
