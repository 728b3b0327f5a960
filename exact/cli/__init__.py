"""The command line: thin layers over the functions of `e2exact`."""
