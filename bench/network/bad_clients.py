"""What bad clients send. The tests check the answer to each, and `bench chaos` sends them all."""

import json
import struct

UPGRADE = (
    b"GET /ws HTTP/1.1\r\nHost: test\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def frame(first_byte: int, payload: bytes = b"") -> bytes:
    """Masked with zeros, which leaves the payload as it is."""
    size = len(payload)
    length = bytes([128 | size]) if size < 126 else b"\xfe" + size.to_bytes(2)
    return bytes([first_byte]) + length + bytes(4) + payload


def input_message(
    tick: int = 0, throttle: int = 0, steer: int = 0, aim: int = 0, fire: bool = False, lag: int = 0
) -> bytes:
    return struct.pack("<BIbbHBB", 1, tick, throttle, steer, aim, fire, lag)


def hello(**fields: object) -> str:
    return json.dumps({"type": "hello", "name": "mallory"} | fields)


BAD_FRAMES = {
    "an unknown opcode": (frame(0x83), 1002),
    "a reserved bit": (frame(0xC2, input_message()), 1002),
    "no mask": (b"\x82\x0b" + input_message(), 1002),
    "a stray continuation": (frame(0x80), 1002),
    "a message within a message": (frame(0x01, b"a") + frame(0x82, input_message()), 1002),
    "a fragmented ping": (frame(0x09), 1002),
    "invalid UTF-8": (frame(0x81, b"\xff\xfe"), 1007),
    "a short input": (frame(0x82, b"\x01"), 1003),
    "a long input": (frame(0x82, input_message() + b"!"), 1003),
    "an input of another kind": (frame(0x82, bytes(11)), 1003),
    "an oversize message, then a ping": (frame(0x81, b"a" * 2000) + frame(0x89), 1009),
    "a length of 2**64 - 1": (b"\x81\xff" + b"\xff" * 12, 1009),
    "oversize in fragments": (frame(0x01, b"a" * 600) + frame(0x00, b"a" * 600), 1009),
    "endless empty fragments": (frame(0x01) + frame(0x00) * 5000, 1008),
    "a flood of pongs": (frame(0x8A) * 5000, 1008),
    "a flood of inputs": (frame(0x82, input_message()) * 3000, 1008),
}
"""Sent after a hello, with the close code that each must get."""

BAD_REQUESTS = {
    "a non-ASCII host": (UPGRADE.replace(b"test", "tëst".encode()), 400),
    "a non-ASCII protocol": (UPGRADE[:-2] + "Sec-WebSocket-Protocol: ë\r\n\r\n".encode(), 400),
    "an old WebSocket version": (UPGRADE.replace(b"13", b"12"), 400),
    "no upgrade": (b"GET /ws HTTP/1.1\r\nHost: x\r\n\r\n", 400),
    "not HTTP": (b"\x16\x03\x01 not HTTP\r\n\r\n", 400),
    "an endless head": (b"GET / HTTP/1.1\r\nHost: " + b"x" * 30_000, 431),
    "an oversize body": (b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 99999999\r\n\r\n", 405),
    "a path out of the folder": (b"GET /../__init__.py HTTP/1.1\r\nHost: x\r\n\r\n", 404),
}
"""With the status that each must get."""

BAD_HELLOS = {
    "not JSON": ("hello", "JSON"),
    "deep nesting": ("[" * 1000, "JSON"),
    "a list": ("[]", "object"),
    "another type": (hello(type="bye"), "type"),
    "a null name": (hello(name=None), "name"),
    "a number for a name": (hello(name=7), "name"),
    "an invisible name": (hello(name=" \u200d "), "name"),
    "a long name": (hello(name="x" * 21), "name"),
    "a terminal escape": (hello(name="a\x1b[2Jb"), "printable"),
    "a change of direction": (hello(name="a\u202eb"), "printable"),
    "half a surrogate pair": (hello(name="\ud800"), "JSON"),
    "a short token": (hello(token="short"), "token"),
    "a list for an arena": (hello(arena=["x"]), "arena"),
    "an unknown mode": (hello(mode="chess"), "offers"),
}
"""With a word that the reason for each refusal must have."""
