"""`tanksim new`, and the files that it starts from."""
