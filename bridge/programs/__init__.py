"""Running a user's own iFogSim program, with its modules placed by a Python policy."""
