"""The admin key, and the random one that a machine keeps for its servers."""

import os
import re
import secrets
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

from tanksim._util.data_folder import data_folder
from tanksim._util.validation import explain

KEY = re.compile(r"[ -~]{1,200}")  # it goes in a header


def checked_key(key: object) -> str | None:
    """No message repeats it."""
    if key is None:
        return None
    if not (isinstance(key, str) and KEY.fullmatch(key.strip())):
        raise ValueError("must be text of 1 to 200 ASCII letters, digits and punctuation")
    return key.strip()


def key_path() -> Path:
    return data_folder() / "admin.key"


def stored_key() -> str | None:
    with suppress(OSError, ValueError):
        return checked_key(key_path().read_text("utf-8-sig"))
    return None


def _create(path: Path) -> None:
    """It is whole when it appears. Of two servers that start together, the first one's stays."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent)  # for its owner alone
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(secrets.token_hex(24) + "\n")
            file.flush()
            os.fsync(descriptor)
        with suppress(FileExistsError):
            os.link(name, path)
    finally:
        Path(name).unlink()


def ensure_stored_key() -> str | None:
    """A server that has nowhere to keep one still serves, and takes no commands."""
    path = key_path()
    try:
        if not path.exists():
            _create(path)
        if path.stat().st_mode & 0o077:
            path.chmod(0o600)
        return checked_key(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        why = f"{path}: {explain(error)}. `tanksim admin` will work only if you give --admin-key"
        warnings.warn(why, stacklevel=1)
        return None
