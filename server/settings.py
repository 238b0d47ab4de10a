"""How a server is set up. This one definition gives the flags, variables and file keys."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from tanksim import Map, Mode, Rules
from tanksim._util.settings_table import Table, described, ranged, read_toml
from tanksim._util.validation import error_context
from tanksim.admin._key import checked_key
from tanksim.protocol import MAX_PASSWORD_LENGTH
from tanksim.server.storage.database_url import checked_url

MAX_ARENA_SIZE = 500
# It goes into headers, so it has none of the characters that mean something there.
PUBLIC_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w.~%/-]*)?", re.ASCII)


def _several(value: object) -> tuple[object, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _networks(value: object) -> tuple[object, ...]:
    return tuple(ip_network(v, strict=False) if isinstance(v, str) else v for v in _several(value))


def _rules(value: object) -> object:
    if isinstance(value, str | PathLike):
        return Rules.load(value)
    return Rules(**value) if isinstance(value, dict) else value


def _public_url(url: str | None) -> str | None:
    if url is not None and not PUBLIC_URL.fullmatch(url.replace("{port}", "1")):
        raise ValueError("must be like https://example.com/tanks/ or http://example.com:{port}/")
    return url and url.rstrip("/") + "/"


def _password(word: object) -> str | None:
    """No message repeats it. Spaces around it do not count, as a phone's keyboard adds one."""
    if word is None:
        return None
    if not isinstance(word, str):
        raise ValueError("must be text, so put it in quotes")
    if not (word.isprintable() and 0 < len(word.strip()) <= MAX_PASSWORD_LENGTH):
        raise ValueError(f"must be 1 to {MAX_PASSWORD_LENGTH} printable characters")
    return word.strip()


def _writable_folder(folder: str | None) -> str | None:
    if folder:
        with error_context(folder):
            Path(folder).mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
    return folder


Networks = Annotated[tuple[IPv4Network | IPv6Network, ...], BeforeValidator(_networks)]


class Settings(Table):
    """From Python, `mode`, `map` and `rules` may be the objects themselves."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    host: str = described(
        "127.0.0.1",
        "an address or a name",
        "The address to listen on. 0.0.0.0 lets other machines in.",
    )
    port: int = ranged(8000, 0, 65535, "The port to listen on. 0 picks a free one.")
    mode: Annotated[tuple[str | type[Mode], ...], BeforeValidator(_several)] = described(
        (),
        "names or Python files",
        "The modes to offer, the default first. If unset, each built-in mode that the map suits.",
    )
    map: str | Map | None = described(
        None, "a name or a file", "The map that every mode uses in place of its own."
    )
    scale: float = ranged(1.0, 0.001, 1000, "Multiplies the coordinates of the given map.")
    solid: Annotated[tuple[str, ...], BeforeValidator(_several)] = described(
        (), "layer names", "The layers that are walls, if the given map is from Tiled."
    )
    rules: Annotated[Rules | None, BeforeValidator(_rules)] = described(
        None, "a TOML file, or a table", "Overrides the rules that it names, in every mode."
    )
    reload: bool = described(
        False, "true or false", "Restart a mode's rounds when its file, map or rules are saved."
    )
    bots: int | None = ranged(
        None,
        0,
        MAX_ARENA_SIZE,
        "Bots fill an arena up to this many tanks. Each mode has a default.",
    )
    arena_size: int = ranged(200, 1, MAX_ARENA_SIZE, "The most people in one arena.")
    password: Annotated[str | None, BeforeValidator(_password), Field(repr=False)] = described(
        None, f"1 to {MAX_PASSWORD_LENGTH} characters", "Players and spectators must give this."
    )
    chat: Literal["private", "all", "off"] = described(
        "private", "private, all or off", "The games in which players can chat."
    )
    admin_key: Annotated[str | None, BeforeValidator(checked_key), Field(repr=False)] = described(
        None,
        "1 to 200 ASCII characters",
        "The key for `tanksim admin` and /admin. `tanksim serve` keeps a random one by default.",
    )
    max_per_address: int = ranged(
        64, 0, 1_000_000, "The most WebSockets from one address. 0 lifts every per-address limit."
    )
    max_connections: int = ranged(10_000, 1, 1_000_000, "The most WebSockets on one node.")
    max_arenas: int = ranged(2000, 1, 1_000_000, "The most arenas on one node.")
    idle_seconds: int = ranged(
        600,
        0,
        86_400,
        "A player who touches no control for this long is disconnected. 0 turns this off.",
    )
    tls_cert: str | None = described(None, "a PEM file", "Serve HTTPS with this certificate chain.")
    tls_key: str | None = described(
        None, "a PEM file", "The certificate's private key, if it is in a separate file."
    )
    trusted_proxy: Networks = described(
        (), "addresses or CIDR ranges", "The proxies whose X-Forwarded-For header is trusted."
    )
    metrics_from: Networks = described(
        (), "addresses or CIDR ranges", "The scrapers that may read /metrics."
    )
    db: Annotated[str | None, BeforeValidator(checked_url), Field(repr=False)] = described(
        None,
        "sqlite:///FILE, postgresql://... or none",
        "The database URL. `tanksim serve` defaults to an SQLite file in your data folder.",
    )
    workers: int = ranged(
        1, 0, 1024, "How many nodes to run, on consecutive ports. 0 runs one for each core."
    )
    region: str = described(
        "", "a name", "This node's region. Players go to the region that is nearest to them."
    )
    public_url: Annotated[str | None, AfterValidator(_public_url)] = described(
        None,
        "an http or https URL",
        "The URL at which players reach this node. {port} in it stands for the node's port.",
    )
    node_size: int = ranged(
        2000,
        1,
        1_000_000,
        "A node with this many players is chosen only if every other node is full too.",
    )
    drain_seconds: float = ranged(10.0, 0, 86_400, "How long rounds may go on after SIGTERM.")
    record: Annotated[str | None, AfterValidator(_writable_folder)] = described(
        None, "a folder", "Write a replay of each round to this folder."
    )
    record_megabytes: int = ranged(
        2000,
        1,
        100_000_000,
        "The most megabytes of replays to keep. The oldest replays are deleted first.",
    )
    max_spectators: int = ranged(
        64, 0, 10_000, "The most spectators on one node. 0 turns spectating off."
    )
    max_json_clients: int = ranged(
        16, 0, 10_000, "The most JSON clients on one node. 0 turns the JSON protocol off."
    )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a TOML file. The files that it names are found from its own folder."""
        with error_context(path):
            return cls(**located_table(path))


def located_table(path: str | PathLike[str]) -> dict[str, Any]:
    def located(value: Any) -> Any:
        if isinstance(value, list):
            return [located(part) for part in value]
        is_file = isinstance(value, str) and Path(value).suffix
        return str(Path(path).parent / value) if is_file else value

    table = read_toml(path)
    if isinstance(folder := table.get("record"), str) and folder:
        table["record"] = str(Path(path).parent / folder)
    files = table.keys() & {"mode", "map", "rules", "tls_cert", "tls_key"}
    return table | {key: located(table[key]) for key in files}
