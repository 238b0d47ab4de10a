"""What a client fetches for a game. Each path has a hash in it, so it can be cached for ever."""

from collections.abc import Mapping

from tanksim import Map
from tanksim.looks import MEDIA_TYPES, Picture
from tanksim.server.http import core as http

FOR_EVER = "public, max-age=31536000, immutable"
# An SVG that is opened by its URL is a document of this origin, and the page's policy would let it
# run the page's scripts.
PICTURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


class MapDownload:
    def __init__(self, game_map: Map) -> None:
        response = http.Response(
            game_map.packed, "application/octet-stream", cache_control=FOR_EVER
        )
        self.path = f"maps/{response.digest}"
        self.route = f"/{self.path}".encode(), response


class PictureDownloads:
    def __init__(self, pictures: Mapping[str, Picture]) -> None:
        self.looks: list[tuple[str, str]] = []
        """The name and path of each, for the welcome."""
        self.routes: dict[bytes, http.Response] = {}
        for name, picture in pictures.items():
            response = http.Response(
                picture.data,
                MEDIA_TYPES[picture.suffix],
                cache_control=FOR_EVER,
                policy=PICTURE_POLICY,
            )
            path = f"looks/{response.digest}{picture.suffix}"
            self.looks.append((name, path))
            self.routes[f"/{path}".encode()] = response
