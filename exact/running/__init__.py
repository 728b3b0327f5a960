"""The one way to run, stop and save a long job, for the search, the builders and the checks."""
