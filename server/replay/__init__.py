"""`tanksim replay`, and the server that shows a replay in the browser."""
