"""Moves a WebSocket's bytes: over a socket, through TLS, or over any trio stream."""
