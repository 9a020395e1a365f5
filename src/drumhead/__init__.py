"""Learn and compute the eigenpairs of planar shapes."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `solve` never pays for importing torch.
_HOMES = {
    "Curve": "geometry",
    "Domain": "geometry",
    "ShapeError": "geometry",
    "Spectrum": "spectrum",
    "hear": "shapes",
    "optimize": "shapes",
    "predict": "surrogate",
    "predict_each": "surrogate",
    "predict_many": "surrogate",
    "solve": "fem",
    "solve_many": "fem",
}
_SUBPACKAGES = ("approx", "inference", "networks", "plotting")

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"drumhead.{name}")
    if name in _HOMES:
        return getattr(import_module(f"drumhead.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'drumhead' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_SUBPACKAGES])
