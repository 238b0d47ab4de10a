"""Writes server/web/constants.js: what the page must have in common with the Python sources."""

import json
from pathlib import Path

from tanksim import protocol
from tanksim._util.player_names import MAX_NAME_LENGTH
from tanksim.client import _timings as timings
from tanksim.protocol import PROTOCOL_VERSION, RETRIED, Close
from tanksim.views import FIRST_OWN_LOOK, ITEM_LOOKS, LOOKS, PERKS

TARGET = Path(__file__).resolve().parent.parent / "server/web/constants.js"
HEADER = """\
// Written by `make constants`, from tanksim/protocol.py, tanksim/views.py and
// tanksim/client/_timings.py. Change those, and not this.

"""
CONSTANTS = {
    "PROTOCOL_VERSION": PROTOCOL_VERSION,
    "CLOSE": {code.name: code for code in Close},
    "RETRIED": sorted(RETRIED),
    "MAX_NAME_LENGTH": MAX_NAME_LENGTH,
    "MAX_CHAT_LENGTH": protocol.MAX_CHAT_LENGTH,
    "MAX_PASSWORD_LENGTH": protocol.MAX_PASSWORD_LENGTH,
    "REASONS": {
        key: getattr(protocol, key) for key in ("REMOVED", "NO_PASSWORD", "KICKED", "BANNED")
    },
    "REQUEST_TIMEOUT_MS": round(1000 * timings.REQUEST_TIMEOUT_SECONDS),
    "PROBES_PER_REGION": timings.PROBES_PER_REGION,
    "LATENCY_TOLERANCE_MS": round(1000 * timings.LATENCY_TOLERANCE_SECONDS),
    "SILENCE_SECONDS": timings.SILENCE_SECONDS,
    "FIRST_RETRY_SECONDS": timings.PAGE_FIRST_RETRY_SECONDS,
    "LONGEST_RETRY_SECONDS": timings.LONGEST_RETRY_SECONDS,
    "RECONNECT_SECONDS": timings.PAGE_RECONNECT_SECONDS,
    "PERKS": PERKS,
    "FIRST_OWN_LOOK": FIRST_OWN_LOOK,
    "LOOKS": [look or "none" for look in LOOKS[: LOOKS.index(ITEM_LOOKS[-1]) + 1]],
}


def _export(name: str, value: object) -> str:
    literal = json.dumps(value, indent=2)
    if name in ("PERKS", "LOOKS"):  # so that tsc knows each name
        literal = f"/** @type {{const}} */ ({literal})"
    return f"export const {name} = {literal};\n"


def source() -> str:
    return HEADER + "".join(_export(name, value) for name, value in CONSTANTS.items())


if __name__ == "__main__":
    TARGET.write_text(source(), newline="\n")
