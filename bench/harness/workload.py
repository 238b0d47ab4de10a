"""A user's own mode, map and rules, in place of a scene's."""

from dataclasses import asdict, dataclass
from typing import Any

from tanksim.server import Settings


@dataclass(frozen=True)
class Workload:
    """Each field means what it does to `tanksim serve`."""

    mode: str | None = None
    map: str | None = None
    rules: str | None = None
    scale: float | None = None
    solid: tuple[str, ...] = ()

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, ())}

    def settings(self, **scene: Any) -> Settings:
        """A mode of the user's is played on its own map, and not on the scene's."""
        if self.mode:
            scene.pop("map", None)
        return Settings(**scene | self.given())
