"""What `--report` writes: a page, a log for each file, and the replays."""
