"""Reading YAML and CSV files as people save them."""
