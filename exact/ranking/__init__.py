"""`rank`: many boards under one time limit."""
