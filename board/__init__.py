"""Puzzles, boards, problems and results, and the one scorer."""
