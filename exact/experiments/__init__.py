"""Experiments with outside solvers: suites of formulas with known answers, and runs over them."""
