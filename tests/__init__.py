"""A regular package, since Ciw installs a `tests` of its own that would otherwise take its place."""
