"""Files: reading YAML and CSV as people save them, writing whole files, and the cache."""
