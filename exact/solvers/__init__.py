"""The methods that hand a problem to a general solver, and the checking of their answers."""
