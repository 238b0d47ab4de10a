"""Where this user's servers keep their files."""

from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    return user_data_path("tanksim", appauthor=False)
