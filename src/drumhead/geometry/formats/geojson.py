"""GeoJSON (RFC 7946): each feature with an area is a shape."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import shape

from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import ShapeError, counted
from drumhead.geometry.formats import Feature, parsing, read_text

_NAME_KEYS = ("name", "title", "label", "name_en", "admin", "id")


def features(path: Path, planar: bool) -> list[Feature]:
    with parsing("GeoJSON"):
        document = json.loads(read_text(path), strict=False)
        if not isinstance(document, dict) or "type" not in document or document["type"] == "Topology":
            raise ShapeError("this JSON is not GeoJSON: a Feature, FeatureCollection or Polygon is needed")
        collection = document["type"] == "FeatureCollection"
        members = document["features"] if collection else [document]
        system = (document.get("crs") or {}).get("properties", {}).get("name")
        found = [
            (_name(member) or (str(number) if len(members) > 1 else None), geometry)
            for number, member in enumerate(members, start=1)
            if _has_area(geometry := member["geometry"] if member["type"] == "Feature" else member)
        ]
    if not found:
        raise ShapeError("the file holds no polygon or closed line")
    skipped = len(members) - len(found)
    notice = [f"skipped {counted(skipped, 'feature')} without an area"] if skipped else []
    return [
        Feature(label, partial(_domain, geometry, system, planar, notice if index == 0 else []))
        for index, (label, geometry) in enumerate(found)
    ]


def _name(member: dict[str, Any]) -> str | None:
    properties = {"id": member.get("id")} | {
        key.lower(): value for key, value in (member.get("properties") or {}).items()
    }
    for value in map(properties.get, _NAME_KEYS):
        if isinstance(value, str | int) and (text := " ".join(str(value).split())):
            return text
    return None


def _has_area(geometry: dict[str, Any] | None) -> bool:
    if geometry is None:
        return False
    match geometry["type"]:
        case "GeometryCollection":
            return any(map(_has_area, geometry["geometries"]))
        case "Point" | "MultiPoint":
            return False
        case "LineString":
            return len(line := geometry["coordinates"]) > 3 and line[0] == line[-1]
        case "MultiLineString":
            return any(len(line) > 3 and line[0] == line[-1] for line in geometry["coordinates"])
    return True


def _flat(geometry: dict[str, Any]) -> Iterator[shapely.Geometry]:
    if geometry["type"] != "GeometryCollection":
        yield shapely.force_2d(shape(geometry))  # a third coordinate is an altitude
    for member in filter(_has_area, geometry.get("geometries", ())):
        yield from _flat(member)


def _domain(description: dict[str, Any], system: str | None, planar: bool, notices: list[str]) -> Domain:
    with parsing("GeoJSON"):
        geometry = shapely.GeometryCollection(list(_flat(description)))
    if planar:
        return Domain(geometry, notices=notices)
    from drumhead.geometry.formats.geographic import in_system, projected

    return Domain(in_system(geometry, system) if system else projected(geometry), notices=notices)
