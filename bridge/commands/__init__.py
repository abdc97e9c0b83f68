"""One module for each command: `HELP`, `add_arguments(parser)` and `run(args)`.

Heavy imports are inside `run`, so that `--help` is instant.
"""
