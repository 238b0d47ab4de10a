"""Checks on input, which the rest of the package shares."""
