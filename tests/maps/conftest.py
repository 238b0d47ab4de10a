import pytest
from maps.drawn import Folder


@pytest.fixture(params=["xml", "json"])
def tiled(request, tmp_path):
    """A folder to draw maps in, once in each of Tiled's formats."""
    return Folder(tmp_path, request.param)
