"""Shapes with the best eigenvalues, or with given ones."""

from drumhead.shapes.hearing import hear
from drumhead.shapes.optimization import optimize
from drumhead.shapes.result import Milestone, Optimum

__all__ = ["Milestone", "Optimum", "hear", "optimize"]
