"""The default values of classes, which Tiled keeps in a project file and leaves out of maps."""

from functools import cached_property
from pathlib import Path
from typing import Any

from tanksim.maps._documents import read_document
from tanksim.maps._shapes import warn
from tanksim.maps._tiled.nodes import JsonNode, Node, Properties, reading


def _nearest_project(folder: Path) -> Path | None:
    for place in folder, *folder.parents:
        if found := sorted(path for path in place.glob("[!.]*.tiled-project") if path.is_file()):
            if len(found) > 1:
                warn(f"{place} has several projects, and classes were read from {found[0].name}")
            return found[0]
    return None


class Project:
    """The one in a map's folder or above it. It is read only if the map uses a class."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._defaults: dict[str, Properties] = {"": {}}

    @cached_property
    def _path(self) -> Path | None:
        return _nearest_project(self._folder.resolve())

    @cached_property
    def _members(self) -> dict[str, Any]:
        types = JsonNode(read_document(self._path)).children("propertyTypes") if self._path else []
        return {node.fields["name"]: node.fields.get("members") for node in types}

    def defaults(self, class_: str) -> Properties:
        if class_ not in self._defaults:
            self._defaults[class_] = {}  # which ends the search in a class that holds itself
            with reading(f"project '{self._path}'"):
                members = JsonNode({"properties": self._members.get(class_)})
                self._defaults[class_] = self.properties(members)
        return self._defaults[class_]

    def properties(self, node: Node, class_: str = "") -> Properties:
        """A node's own, over the defaults of its class-typed properties, over those of a class."""
        found = self.defaults(class_)
        for member_class in node.property_classes():
            found = found | self.defaults(member_class)
        return found | node.properties()
