"""Figures at a journal's widths. Each function draws one, in a `Look`."""
