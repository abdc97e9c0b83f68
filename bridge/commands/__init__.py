"""One module for each command: `HELP`, `add_arguments(parser)` and `run(args)`, which does the heavy imports."""
