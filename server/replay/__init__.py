"""`tanksim replay watch`, and the server that shows a replay in the browser."""
