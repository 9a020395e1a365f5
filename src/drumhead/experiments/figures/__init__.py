"""Counterparts of the paper's figures."""
