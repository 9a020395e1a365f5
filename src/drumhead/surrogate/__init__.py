"""A learned lattice operator that gives twenty eigenpairs in under a millisecond, with calibrated errors."""

from drumhead.surrogate.prediction import predict, predict_each, predict_many

__all__ = ["predict", "predict_each", "predict_many"]
