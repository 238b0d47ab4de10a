# The server's native parts, as header-only Cython.
