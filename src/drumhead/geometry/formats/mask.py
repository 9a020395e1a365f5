"""Images: the shape is whatever differs from the background. Pixel (i, j) covers [j, j+1] x [i, i+1]."""

import warnings
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageOps

from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import MAX_PIXELS, ShapeError
from drumhead.geometry.formats import parsing
from drumhead.geometry.tracing import trace


def read(path: Path, name: str | None, planar: bool) -> Domain:
    with parsing("image data"), warnings.catch_warnings(action="ignore"):
        try:
            with Image.open(path) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                channels, clear = _channels(ImageOps.exif_transpose(image))
                lossless = image.format != "JPEG"
        except Image.DecompressionBombError:
            raise ShapeError(
                f"the image has more than the limit of {MAX_PIXELS:,} pixels; shrink it"
            ) from None
    return _domain(channels, clear, lossless)


def _channels(image: Image.Image) -> tuple[np.ndarray, bool]:
    """(channels, rows, columns) as seen on white paper, and whether transparency marks the background."""
    if image.mode in ("I", "F") or image.mode.startswith("I;"):
        return np.nan_to_num(np.asarray(image))[None], False
    if not image.has_transparency_data:
        return _bands(image.convert("L" if image.mode in ("1", "L") else "RGB")), False
    image = image.convert("RGBA")
    alpha = np.asarray(image.getchannel("A"))
    on_paper = _bands(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image))[:3]
    clear = bool((alpha < alpha.max() / 2).mean() > 1e-3)
    if clear and on_paper.min() > 191:  # a pale shape would not show on paper
        return 255 - alpha[None], True
    return on_paper, clear


def _bands(image: Image.Image) -> np.ndarray:
    return np.moveaxis(np.atleast_3d(np.asarray(image)), 2, 0)


def _domain(channels: np.ndarray, clear: bool, lossless: bool) -> Domain:
    edges = [channels[:, 0], channels[:, -1], channels[:, :, 0], channels[:, :, -1]]
    border = np.concatenate(edges, axis=1)
    background = np.full(len(channels), 255) if clear else np.quantile(border, 0.5, axis=1, method="lower")
    contrast = np.zeros(channels.shape[1:], dtype=np.float32)
    for channel, tone in zip(channels, background, strict=True):
        np.maximum(contrast, np.abs(channel.astype(np.float32) - np.float32(tone)), out=contrast)
    if not contrast.max() > 0:
        raise ShapeError("the image is all one colour; draw the shape on a background of another")
    full = _faintest_fill(contrast, labels=lossless and not background.any())
    coverage = np.minimum(contrast / full, 1, out=contrast)
    domain = Domain(trace(coverage), units="px", y_down=True)
    if not clear and _may_be_a_notch(coverage, domain):
        raise ShapeError("both colours reach the image's edge, so either may be the shape; add a margin")
    paper = "transparent" if clear else "light" if background.mean() > channels.mean() else "dark"
    notices = [f"traced the outline against the {paper} background, to within a pixel"]
    if domain.holes and (width := 2 * domain.area / domain.perimeter) < 5:
        notices.append(f"the shape is lines about {width:.1f} px wide; if they are an outline, fill it in")
    return Domain(domain, notices=notices)


def _may_be_a_notch(coverage: np.ndarray, domain: Domain) -> bool:
    """Whether what was traced may be a cut in a shape that was cropped tight, and not itself that shape."""
    rim = np.concatenate([coverage[0], coverage[-1], coverage[:, 0], coverage[:, -1]]) > 0.5
    if rim.mean() > 0.1 and (coverage[[0, 0, -1, -1], [0, -1, 0, -1]] > 0.5).any():
        return True
    boxes = shapely.bounds(shapely.get_parts(domain.geometry))
    spans = (boxes[:, 2:] - boxes[:, :2] > np.array(coverage.shape[::-1]) - 2).any()
    return bool(rim.mean() > 0.01 and not spans)


def _faintest_fill(contrast: np.ndarray, *, labels: bool) -> float:
    """The contrast of a fully covered pixel. Half the strongest would lose paler colours and low labels."""
    middle = contrast[1:-1, 1:-1]
    flat = middle > 0
    for neighbor in (contrast[2:, 1:-1], contrast[:-2, 1:-1], contrast[1:-1, 2:], contrast[1:-1, :-2]):
        flat &= middle == neighbor
    faint = (middle > 0) & (middle <= contrast.max() / 2)
    if labels and (flat & faint).sum() > faint.sum() / 2:  # regions, rather than a blurred edge
        return float(middle[flat].min())
    flat &= middle > 0.15 * contrast.max()
    strong = contrast[contrast > contrast.max() / 2]
    return float(np.quantile(middle[flat], 0.02) if flat.sum() > len(strong) / 4 else np.median(strong))
