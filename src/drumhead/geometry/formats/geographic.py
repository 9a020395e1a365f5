"""From longitude and latitude to metres, on an equal-area plane centred on the shape."""

import numpy as np
import pyproj
import shapely

from drumhead.geometry.curve import Curve, Floats
from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import ShapeError
from drumhead.geometry.painting import Fill, paint

_LONGEST_EDGE = 1.0  # degrees; an edge is straight in longitude and latitude, so its image bends


def in_system(geometry: shapely.Geometry, system: str) -> Domain:
    """The shape of a geometry whose file names its coordinate reference system."""
    try:
        crs = pyproj.CRS(system)
    except pyproj.exceptions.CRSError:
        raise ShapeError(f"the coordinate system {system!r} is unknown; --planar reads x and y") from None
    if crs.is_geographic:
        return projected(geometry)
    if crs.coordinate_operation and "Pseudo Mercator" in crs.coordinate_operation.method_name:
        # Its metres are true only on the equator.
        to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        return projected(shapely.transform(geometry, to_degrees.transform, interleaved=False))
    return Domain(geometry, units=crs.axis_info[0].unit_name, notices=[f"kept the coordinates of {crs.name}"])


def projected(geometry: shapely.Geometry) -> Domain:
    """The shape of a geometry in WGS 84 degrees."""
    degrees = shapely.get_coordinates(geometry)
    if (beyond := (np.abs(degrees) > [360.001, 90.001]).any(axis=1)).any():
        raise ShapeError(
            f"{tuple(degrees[beyond][0].tolist())} is not a longitude and a latitude; "
            "if these are plain x and y, use --planar (planar=True)"
        )
    # Faults are found before projecting, so that messages locate them in the file's own numbers.
    flat = Domain(shapely.transform(geometry, _unwrapped))
    dense = shapely.segmentize(flat.geometry, _LONGEST_EDGE)
    longitude, latitude = _center(dense)
    plane = pyproj.Proj(proj="laea", lon_0=longitude, lat_0=latitude, ellps="WGS84")

    def project(x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return plane(np.where(np.abs(y) < 90, x, longitude), np.clip(y, -90, 90))  # a pole is one point

    image = shapely.transform(dense, project, interleaved=False)
    if not (np.hypot(*shapely.get_coordinates(image).T) < 9.1e6).all():
        raise ShapeError(
            "the shape spans more than a hemisphere; for plain x and y, use --planar (planar=True)"
        )
    notices = [
        *flat.notices,
        f"projected longitude and latitude to metres on an equal-area plane at ({longitude:g}, {latitude:g})",
    ]
    if np.isclose(np.ptp(degrees[:, 0]), 360, rtol=0, atol=1e-9):
        # Files cut shapes along the antimeridian, which is no part of their boundary.
        parts = [shapely.get_rings(part) for part in shapely.get_parts(image)]
        image = paint(
            [Fill([Curve.polyline(shapely.get_coordinates(ring)) for ring in part]) for part in parts]
        )
    return Domain(image, units="m", notices=notices)


def _unwrapped(degrees: Floats) -> Floats:
    """Longitudes that run on across the antimeridian, if the file jumps there instead of cutting."""
    east = degrees[:, 0] % 360
    if len(east) and 180 < np.ptp(degrees[:, 0]) < 360 - 1e-9 and np.ptp(east) < 90:
        return np.stack([east, degrees[:, 1]], axis=1)
    return degrees


def _center(region: shapely.Geometry) -> tuple[float, float]:
    """The mean direction of the boundary, by length, in degrees."""
    points, rings = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(region)), return_index=True)
    longitude, latitude = np.radians(points).T
    directions = np.stack([np.cos(longitude), np.sin(longitude), np.tan(latitude)]) * np.cos(latitude)
    lengths = np.linalg.norm(np.diff(directions), axis=0) * (rings[1:] == rings[:-1])
    x, y, z = (directions[:, 1:] + directions[:, :-1]) @ lengths
    longitude, latitude = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).round(2) + 0.0
    return float(longitude), float(latitude)
