# The simulation and the netcode, as header-only Cython: nothing here allocates or touches Python.
# The server, the Python client and the WebAssembly module all compile these same functions.
