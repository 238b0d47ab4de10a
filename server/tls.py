"""TLS: trio does the handshake and plain requests, and the hub a player's traffic."""

import ssl
from typing import Any, cast

import trio

from tanksim._validation import blaming
from tanksim.server.settings import Settings


def context_for(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.tls_cert or settings.tls_key):
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.options |= ssl.OP_NO_RENEGOTIATION  # it would be a handshake in the middle of a tick
    with blaming(f"the certificate {settings.tls_cert} and its key {settings.tls_key}"):
        context.load_cert_chain(settings.tls_cert or "", settings.tls_key, password="")
    return context


class Cipher:
    """One connection's session. It stands in for the context, to see what trio asks of that."""

    def __init__(self, context: ssl.SSLContext, descriptor: int) -> None:
        self._context, self.descriptor = context, descriptor

    def wrap_bio(
        self, incoming: ssl.MemoryBIO, outgoing: ssl.MemoryBIO, **options: Any
    ) -> ssl.SSLObject:
        self.incoming, self.outgoing = incoming, outgoing
        self.session = self._context.wrap_bio(incoming, outgoing, **options)
        return self.session


def secure(plain: trio.SocketStream, context: ssl.SSLContext) -> tuple[trio.abc.Stream, Cipher]:
    cipher = Cipher(context, plain.socket.fileno())
    stand_in = cast(ssl.SSLContext, cipher)
    return trio.SSLStream(plain, stand_in, server_side=True, https_compatible=True), cipher
