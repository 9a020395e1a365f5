"""Planar shapes: their boundaries, files, alignment and pixels."""

from drumhead.geometry.curve import Curve
from drumhead.geometry.domain import Domain, Shape, ShapeError

__all__ = ["Curve", "Domain", "Shape", "ShapeError"]
