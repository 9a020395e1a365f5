"""Functions of time. The result has the shape of t, then an axis of components if the values have one."""

import math

import torch
from torch import Tensor, nn

from drumhead.approx.arguments import Values, finite, require_positive


class _Piecewise(nn.Module):
    """Outside the knots a signal keeps its end value. An interior knot belongs to the segment on its left."""

    knots: Tensor

    def __init__(self, knots: Values, values: Values, *, per_segment: bool = False) -> None:
        super().__init__()
        self.register_buffer("knots", finite("knots", knots, axes=[1]))
        if len(self.knots) < 2 or not (self.knots.diff() > 0).all():
            raise ValueError("knots must be two or more times, sorted in strictly increasing order")
        self.values = nn.Parameter(finite("values", values, axes=[1, 2]))
        count, place = (len(self.knots) - 1, "segment") if per_segment else (len(self.knots), "knot")
        if len(self.values) != count:
            raise ValueError(f"values needs one entry for each {place}, so {count}, not {len(self.values)}")

    def _segment(self, t: Values) -> tuple[Tensor, Tensor]:
        """Each time, and the index of its segment."""
        knots = self.knots
        t = torch.as_tensor(t, dtype=knots.dtype, device=knots.device)
        return t, torch.searchsorted(knots[1:-1], t.detach().contiguous())

    def _place(self, t: Values) -> tuple[Tensor, Tensor, Tensor]:
        """Each time's segment, then its share of the way along it and its length, shaped to scale values."""
        t, segment = self._segment(t)
        start, length = self.knots[segment], self.knots.diff()[segment]
        shape = (*t.shape, *[1] * (self.values.ndim - 1))
        return segment, ((t - start) / length).clamp(0, 1).reshape(shape), length.reshape(shape)


class PiecewiseConstant(_Piecewise):
    """s(t) = values[k] on (knots[k], knots[k + 1]]."""

    def __init__(self, knots: Values, values: Values) -> None:
        super().__init__(knots, values, per_segment=True)

    def forward(self, t: Values) -> Tensor:
        # index_select copies, where plain indexing by one time would hand out a view of the parameter.
        t, segment = self._segment(t)
        return self.values.index_select(0, segment.flatten()).reshape(t.shape + self.values.shape[1:])


class PiecewiseLinear(_Piecewise):
    """Straight lines between the values at the knots."""

    def __init__(self, knots: Values, values: Values) -> None:
        super().__init__(knots, values)

    def forward(self, t: Values) -> Tensor:
        segment, s, _ = self._place(t)
        return torch.lerp(self.values[segment], self.values[segment + 1], s)


class CubicHermite(_Piecewise):
    """On each segment, the cubic with the given values and slopes (per unit time) at its two knots."""

    def __init__(self, knots: Values, values: Values, slopes: Values) -> None:
        super().__init__(knots, values)
        self.slopes = _parameter("slopes", slopes, self.values.shape)

    def forward(self, t: Values) -> Tensor:
        segment, s, length = self._place(t)
        level = torch.lerp(self.values[segment], self.values[segment + 1], s * s * (3 - 2 * s))
        return level + length * s * (1 - s) * ((1 - s) * self.slopes[segment] - s * self.slopes[segment + 1])


class Fourier(nn.Module):
    """s(t) = mean + sum of c_k cos(2 pi k t / period) + s_k sin(2 pi k t / period), from k = 1."""

    period: Tensor

    def __init__(self, period: float, cos_coeffs: Values, sin_coeffs: Values, mean: Values) -> None:
        super().__init__()
        require_positive(period=period)
        self.register_buffer("period", finite("period", period, axes=[0]))
        self.cos_coeffs = nn.Parameter(finite("cos_coeffs", cos_coeffs, axes=[1, 2]))
        self.sin_coeffs = _parameter("sin_coeffs", sin_coeffs, self.cos_coeffs.shape)
        self.mean = _parameter("mean", mean, self.cos_coeffs.shape[1:])

    def forward(self, t: Values) -> Tensor:
        period = self.period
        t = torch.as_tensor(t, dtype=period.dtype, device=period.device)
        harmonics = torch.arange(1, len(self.cos_coeffs) + 1, device=period.device)
        angles = (2 * math.pi * t / period).unsqueeze(-1) * harmonics
        return self.mean + angles.cos() @ self.cos_coeffs + angles.sin() @ self.sin_coeffs


def _parameter(name: str, values: Values, shape: torch.Size) -> nn.Parameter:
    array = finite(name, values, axes=[0, 1, 2])
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {tuple(shape)}, not {tuple(array.shape)}")
    return nn.Parameter(array)
