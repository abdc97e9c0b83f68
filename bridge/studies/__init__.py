"""Studies: policies over seeds, and over grids of settings."""
