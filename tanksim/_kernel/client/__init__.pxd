# A client's netcode: its clocks, prediction, reconciliation and interpolation.
