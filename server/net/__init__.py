"""A connection from its first byte until the game has it: listening, handshakes and rate limits."""
