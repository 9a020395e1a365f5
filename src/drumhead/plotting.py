"""Pictures of modes. Figures are plain objects: pyplot, its windows and its global state are not involved."""

import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from scipy import ndimage

from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats, Mask
from drumhead.spectrum import Spectrum

MOST_PANELS = 100
_INK = "#22262e"
_DPI = 150
_FLATTEST = 12  # a shape longer than this many widths is stretched
_FAINT = 1e-4  # of a mode's peak: the sign of anything smaller is noise, and draws no nodal line
_UNSEEN = 3e-5  # of a panel's longer side: a small part of a pixel


class _Picture(Figure):
    def _repr_png_(self) -> bytes:
        """Notebooks show a bare Figure only after pyplot has been used."""
        self.savefig(buffer := io.BytesIO(), format="png", dpi=100)
        return buffer.getvalue()


@dataclass(frozen=True)
class _View:
    """The domain as drawn, in which a point is `matrix @ (x - origin)` and the longer side is 1."""

    matrix: Floats
    origin: Floats
    region: shapely.Geometry
    remarks: list[str]

    @property
    def size(self) -> Floats:
        return np.array(self.region.bounds[2:])


def plot_modes(
    spectrum: Spectrum,
    *,
    modes: int | Iterable[int] | None = None,
    columns: int | None = None,
    title: str | None = None,
) -> Figure:
    """A panel for each mode: red where it is positive, blue where negative, and its nodal lines between.

    `modes` are indices into `spectrum.values`, by default the first hundred. Save with `.savefig(path)`.
    """
    count = len(spectrum.values)
    chosen = range(min(count, MOST_PANELS)) if modes is None else modes
    indices = list(chosen) if isinstance(chosen, Iterable) else [chosen]
    if not indices or not all(-count <= index < count for index in indices):
        raise ValueError(f"modes must be one or more indices from 0 to {count - 1}, not {indices}")
    if columns is not None and columns < 1:
        raise ValueError(f"columns must be at least 1, not {columns}")
    view = _view(spectrum.domain)
    remarks = [spectrum.domain.summary().replace("^2", "²"), *view.remarks]
    if modes is None and count > MOST_PANELS:
        remarks.append(f"the first {MOST_PANELS} of {count} modes")
    heading = (spectrum.domain.name or "") if title is None else title
    figure, panels, inches = _layout(len(indices), view.size, columns, heading, ", ".join(remarks))
    inside, fields = _sample(spectrum, indices, view, inches * _DPI)
    # Each outside pixel takes the nearest value inside, so that colours and lines run up to the outline.
    nearest = ndimage.distance_transform_edt(~inside, return_distances=False, return_indices=True)
    sources = (np.cumsum(inside) - 1).reshape(inside.shape)[tuple(nearest)]
    near = ndimage.binary_dilation(inside, iterations=3)
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(view.region)))
    rings = shapely.simplify(rings, _UNSEEN)
    outline = Path.make_compound_path(*(Path(shapely.get_coordinates(ring), closed=True) for ring in rings))
    for axes, index, field in zip(panels, indices, fields, strict=True):
        _draw(axes, field[sources], near, outline, view.size, line=min(1, inches / 2.2))
        label = f"$\\lambda_{{{index % count + 1}}}$ = {spectrum.values[index]:#.5g}".rstrip(".")
        axes.set_title(label, fontsize=10 if inches > 1.5 else 8, color=_INK, pad=4, y=1)
    return figure


def _view(domain: Domain) -> _View:
    matrix, remarks = np.diag([1.0, -1.0 if domain.y_down else 1.0]), []
    origin = np.array(domain.geometry.bounds[:2])
    region = shapely.transform(domain.geometry, lambda points: (points - origin) @ matrix.T)
    box = shapely.oriented_envelope(region)
    if box.area < region.envelope.area / 4:  # thin and slanting, so that it would leave its panel empty
        side = max(np.diff(shapely.get_coordinates(box), axis=0) @ [1, 1j], key=abs)
        angle = math.atan(side.imag / side.real)
        matrix = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]) @ matrix
        remarks.append(f"turned by {abs(math.degrees(angle)):.0f}°")
    points = (shapely.get_coordinates(domain.geometry) - origin) @ matrix.T
    size = np.ptp(points, axis=0)
    stretch = np.ceil(size.max() / size / _FLATTEST - 1e-6)
    if stretch.max() > 1:
        remarks.append(f"drawn {stretch.max():g} times as thick")
    origin = origin + np.linalg.solve(matrix, points.min(axis=0))
    matrix = matrix * stretch[:, None] / size.max()
    region = shapely.transform(domain.geometry, lambda points: (points - origin) @ matrix.T)
    return _View(matrix, origin, region, remarks)


def _layout(
    count: int, size: Floats, columns: int | None, title: str, subtitle: str
) -> tuple[Figure, list[Axes], float]:
    """A figure about as wide as a screen, its panels, and the inches to a view's unit of length."""
    inches = float(np.clip(9 / math.sqrt(count), 1.3, 3.6) / math.sqrt(size.prod()))
    inches = min(inches, 7.0 if size[0] > size[1] else 5.0)
    panel = (size + 0.03) * inches
    cell = np.array([max(panel[0] + 0.2, 1.25), panel[1] + 0.42])

    def awkwardness(across: int) -> float:
        down = math.ceil(count / across)
        return abs(math.log(across * cell[0] / (down * cell[1]) / 1.7)) + 4 * (across * down / count - 1)

    across = columns or min(range(1, count + 1), key=awkwardness)
    down, top = math.ceil(count / across), 0.75 if title else 0.45
    width, height = max(across * cell[0], 0.075 * len(subtitle)) + 0.3, down * cell[1] + top + 0.15
    figure = _Picture(figsize=(width, height), dpi=_DPI, facecolor="white")
    figure.set_layout_engine("none")  # whatever the user's rcParams say
    style: dict[str, Any] = {"ha": "center", "va": "top", "parse_math": False}
    figure.text(0.5, 1 - 0.15 / height, title, fontsize=14, color=_INK, **style)
    figure.text(0.5, 1 - (top - 0.28) / height, subtitle, fontsize=9, color="#6b7280", **style)
    panels = []
    for row, column in (divmod(place, across) for place in range(count)):
        left = width / 2 + (column + 0.5 - across / 2) * cell[0] - panel[0] / 2
        bottom = height - top - (row + 1) * cell[1] + 0.05
        panels.append(figure.add_axes((left / width, bottom / height, panel[0] / width, panel[1] / height)))
    return figure, panels, inches


def _sample(spectrum: Spectrum, indices: list[int], view: _View, pixels: float) -> tuple[Mask, Floats]:
    """Which pixel centres lie inside, and the modes there. A thin wall gets more pixels than are shown."""
    wall = 2 * view.region.area / view.region.length
    shape = np.ceil(view.size * np.clip(4 / wall, 0.6 * pixels, 2 * pixels)).astype(int)
    x, y = ((np.arange(n) + 0.5) / n * side for n, side in zip(shape, view.size, strict=True))
    inside = shapely.contains_xy(view.region, x, y[:, None])
    rows, columns = np.nonzero(inside)
    if not len(rows):
        raise ValueError("the shape is too thin to draw: it covers the centre of no pixel")
    points = view.origin + np.stack([x[columns], y[rows]], axis=1) @ np.linalg.inv(view.matrix).T
    batches = np.array_split(points, len(points) * len(spectrum.values) // 5_000_000 + 1)
    return inside, np.concatenate([spectrum.evaluate(batch)[indices] for batch in batches], axis=1)


def _draw(axes: Axes, field: Floats, near: Mask, outline: Path, size: Floats, line: float) -> None:
    field = field / (np.abs(field).max() or 1)
    extent = (0, size[0], 0, size[1])
    border = PathPatch(outline, fill=False, edgecolor=_INK, linewidth=0.9 * line, zorder=3)
    axes.add_artist(border)  # add_patch would visit each vertex in Python, for limits that are set below
    axes.imshow(
        field.astype(np.float32),
        extent=extent,
        origin="lower",
        cmap="RdBu_r",
        vmin=-1.1,
        vmax=1.1,
        interpolation="bilinear",
        interpolation_stage="data",
    ).set_clip_path(border)
    shown = np.ma.masked_where(~near | (ndimage.maximum_filter(np.abs(field), 5) < _FAINT), field)
    if shown.count() and shown.min() < -_FAINT and shown.max() > _FAINT:
        lines = axes.contour(shown, [0], extent=extent, origin="lower", colors=_INK, linewidths=0.6 * line)
        lines.set_clip_path(border)
    axes.set(xlim=(-0.015, size[0] + 0.015), ylim=(-0.015, size[1] + 0.015))
    axes.set_axis_off()
