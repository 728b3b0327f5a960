"""Models as files: DIMACS, LP and MPS, their maps, and what solvers print."""
