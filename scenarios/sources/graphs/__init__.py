"""Topology files, each of which gives both `nodes` and `links`."""
