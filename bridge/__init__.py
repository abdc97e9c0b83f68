"""The link to iFogSim, studies, reports and the command line."""
