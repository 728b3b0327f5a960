"""Second opinions on saved answers: `verify`, and DRAT certificates."""
