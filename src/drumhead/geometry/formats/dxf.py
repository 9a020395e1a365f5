"""DXF drawings: the closed outlines in model space, of which those inside others are holes."""

import io
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ezdxf
import ezdxf.recover
from ezdxf.math import Matrix44

from drumhead.geometry.chains import close_up
from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import MAX_SEGMENTS, ShapeError, check_limit
from drumhead.geometry.formats import listed, parsing, read_text
from drumhead.geometry.formats.dxf_entities import OUTLINES, curves_of
from drumhead.geometry.formats.dxf_frames import likely_frame

UNITS = {
    **{1: "in", 2: "ft", 3: "mi", 4: "mm", 5: "cm", 6: "m", 7: "km", 8: "uin", 9: "mil", 10: "yd"},
    **{11: "angstrom", 12: "nm", 13: "um", 14: "dm", 21: "ftUS"},
}
_UNREADABLE = ("REGION", "3DSOLID", "BODY", "SURFACE", "MESH", "3DFACE", "ACAD_PROXY_ENTITY", "MLINE")
_LETTERING = ("TEXT", "MTEXT", "ATTDEF", "DIMENSION")

logging.getLogger("ezdxf").addHandler(logging.NullHandler())  # it remarks on harmless quirks


@dataclass(frozen=True)
class _Placed:
    entity: Any
    matrix: Matrix44  # from its block to the drawing
    layer: str
    blocks: tuple[str, ...]  # that it is in
    dashed: bool


def read(path: Path, name: str | None, planar: bool) -> Domain:
    with parsing("DXF"):
        drawing = _load(path)
        check_limit(_size(drawing.modelspace(), {}), MAX_SEGMENTS // 5, "entities")
        placed = list(_expanded(drawing, drawing.modelspace(), Matrix44(), None))
        notices: list[str] = []
        chosen = _chosen(drawing, placed, name, notices)
        pieces = [
            (curve, {one.layer, *one.blocks}) for one in chosen for curve in curves_of(one.entity, one.matrix)
        ]
    rings = close_up([curve for curve, _ in pieces], notices)
    lettered = any(one.entity.dxftype() in _LETTERING for one in placed)
    if name is None and (sides := likely_frame(rings, pieces, lettered=lettered)) is not None:
        layers = listed([*sorted({one.layer for one in chosen})])
        raise ShapeError(
            f"the {sides[0]:g} by {sides[1]:g} rectangle round the drawing may be a sheet's frame; "
            f"delete it, or name the layers to read out of {layers}, with commas between "
            "(if it is a plate, name its own layer and those of its holes)"
        )
    # A file without a header gets ezdxf's, which says metres.
    units = UNITS.get(drawing.header.get("$INSUNITS", 0)) if "$INSUNITS" in read_text(path) else None
    return Domain(rings, units=units, notices=notices)


def _load(path: Path) -> Any:
    """The drawing, despite faults of form. One that was cut short is refused, since it may lack a hole."""
    with suppress(ezdxf.DXFStructureError, OSError):
        if len((drawing := ezdxf.readfile(path)).modelspace()):
            return drawing
    lines = [line.strip() for line in read_text(path).strip().splitlines()]
    if "EOF" not in lines[-5:]:
        raise ShapeError("this is not DXF, or its end is missing; export it again")
    drawing, auditor = ezdxf.recover.read(io.BytesIO("\n".join(lines).encode()))
    if auditor.has_errors:
        raise ShapeError(f"the DXF is damaged ({auditor.errors[0].message}); export it again")
    return drawing


def _size(entities: Iterable[Any], sizes: dict[str, int]) -> int:
    """How many entities there are once blocks are expanded, without expanding them."""
    total = 0
    for entity in entities:
        if entity.dxftype() == "INSERT":
            if entity.block() is None:
                raise ShapeError(f"the block {entity.dxf.name!r} is used but not defined; export it again")
            if entity.dxf.name not in sizes:
                sizes[entity.dxf.name] = _size(entity.block(), sizes)
            total += entity.mcount * (sizes[entity.dxf.name] + 1)
        else:
            total += 1
    return total


def _expanded(
    drawing: Any, entities: Iterable[Any], matrix: Matrix44, by: _Placed | None
) -> Iterator[_Placed]:
    for entity in entities:
        if not entity.dxf.is_supported("layer") or entity.dxf.get("invisible"):
            continue
        layer = by.layer if by and entity.dxf.layer == "0" else entity.dxf.layer
        style = entity.dxf.linetype
        if style.upper() == "BYLAYER" and layer in drawing.layers:
            style = drawing.layers.get(layer).dxf.linetype
        if style.upper() == "BYBLOCK":
            dashed = bool(by and by.dashed)
        else:
            dashed = (
                style in drawing.linetypes and len(drawing.linetypes.get(style).simplified_line_pattern()) > 1
            )
        blocks = (*by.blocks, by.entity.dxf.name) if by else ()
        placed = _Placed(entity, matrix, layer, blocks, dashed)
        if entity.dxftype() != "INSERT":
            yield placed
        elif not (layer != "0" and layer in drawing.layers and drawing.layers.get(layer).is_frozen()):
            for copy in entity.multi_insert() if entity.mcount > 1 else [entity]:
                yield from _expanded(drawing, entity.block(), copy.matrix44() @ matrix, placed)


def _chosen(drawing: Any, placed: list[_Placed], name: str | None, notices: list[str]) -> list[_Placed]:
    """The entities that draw the outline: visible, solid lines if there are any."""
    if name is None:
        hidden = {layer.dxf.name.lower() for layer in drawing.layers if layer.is_off() or layer.is_frozen()}
        placed = [one for one in placed if one.layer.lower() not in {*hidden, "defpoints"}]
    else:
        placed = _on_layers(placed, str(name))
    lines = [one for one in placed if one.entity.dxftype() in OUTLINES]
    hatches = [one for one in placed if one.entity.dxftype() == "HATCH"]
    chosen = [one for one in lines if not one.dashed] or lines or hatches
    kinds = Counter(one.entity.dxftype() for one in placed) - Counter(one.entity.dxftype() for one in chosen)
    if chosen and "REGION" in kinds:  # without it, circles drawn on it would become the shape
        raise ShapeError("a REGION cannot be read; explode it into lines and arcs, or pick a layer by name")
    if not chosen:
        kind = next((kind for kind in _UNREADABLE if kind in kinds), None)
        remedy = f"explode its {kind} into lines and arcs" if kind else "draw it with lines, arcs or splines"
        raise ShapeError(f"model space shows no outline; {remedy}")
    if kinds:
        ignored = (f"{count} {'dashed ' * (kind in OUTLINES)}{kind}" for kind, count in kinds.most_common())
        notices.append(f"ignored {', '.join(ignored)}")
    if len(layers := sorted({one.layer for one in chosen})) > 1:
        notices.append(f"combined the layers {listed([*layers])}")
    return chosen


def _on_layers(placed: list[_Placed], name: str) -> list[_Placed]:
    """The entities on the layer of this name, or else on those that it lists between commas."""
    known = {one.layer.casefold() for one in placed}
    wanted = [name] if name.casefold() in known else [part.strip() for part in name.split(",")]
    if unknown := [layer for layer in wanted if layer.casefold() not in known]:
        layers = sorted({one.layer for one in placed if one.entity.dxftype() in (*OUTLINES, "HATCH")})
        raise ShapeError(f"no layer is named {unknown[0]!r}; the layers are {listed([*layers])}")
    kept = {layer.casefold() for layer in wanted}
    return [one for one in placed if one.layer.casefold() in kept]
