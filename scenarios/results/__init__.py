"""Result folders, their records, and the resolved scenarios that they hold."""
