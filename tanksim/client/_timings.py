"""How long both clients wait as they choose a server, lose it and come back.

The page gets these through server/web/constants.js, which `make constants` writes.
"""

REQUEST_TIMEOUT_SECONDS = 2  # for a list of the nodes, or a probe of one
PROBES_PER_REGION = 2
LATENCY_TOLERANCE_SECONDS = 0.015  # regions this close count as one, so noise does not part people

SILENCE_SECONDS = 5  # with nothing from the server, then the connection counts as dropped

# The exponential backoff between attempts to reconnect.
FIRST_RETRY_SECONDS = 0.1
PAGE_FIRST_RETRY_SECONDS = 0.2
LONGEST_RETRY_SECONDS = 4

# A program is told that it has failed once its tank is gone, which by default is after 30 seconds.
# A person can see that the page is trying, and would rather have a new tank after a slow restart.
RECONNECT_SECONDS = 30
PAGE_RECONNECT_SECONDS = 60
