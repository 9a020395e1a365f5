"""Learnable functions of state, of whole fields, of position and of time."""
