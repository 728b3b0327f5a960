"""Builders make whole boards, and the prover finishes them."""
