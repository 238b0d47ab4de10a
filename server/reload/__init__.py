"""Changing what a node serves without a restart: `admin reload`, and `serve --reload`."""
