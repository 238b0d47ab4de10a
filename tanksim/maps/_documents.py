"""Reads a file as XML or JSON, whichever its content is."""

import json
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from tanksim._util.untrusted_files import MAX_CONTAINERS, check_count, parse_json
from tanksim._util.validation import read_at_most

MAX_FILE_BYTES = 64 << 20
# Byte order marks, white space and the zeros of UTF-16. Each parser decodes the text by itself.
_BEFORE_THE_FIRST_SIGN = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"


def _refuse_declarations(_name: str, _system: object, _public: object, declares: int) -> None:
    if declares:
        raise ValueError("XML that declares its own entities is not read")


def _xml(data: bytes) -> ElementTree.Element:
    check_count(data.count(b"<"), MAX_CONTAINERS, "XML tags")
    # ElementTree would expand entities, and has no hook that sees them coming.
    scout = expat.ParserCreate()
    scout.StartDoctypeDeclHandler = _refuse_declarations
    try:
        scout.Parse(data, True)
        return ElementTree.fromstring(data)
    except (expat.ExpatError, ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not valid XML: {error}") from None


def read_document(path: Path) -> Any:
    """The root element of an XML file, or the value of a JSON file."""
    data = read_at_most(path, MAX_FILE_BYTES)
    if not (first_sign := data.lstrip(_BEFORE_THE_FIRST_SIGN)[:1]):
        raise ValueError("the file is empty")
    if first_sign == b"<":
        return _xml(data)
    try:
        return parse_json(data)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON: {error}") from None
