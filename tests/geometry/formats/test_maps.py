import json
import re

import numpy as np
import pyproj
import pytest
import shapely

from drumhead import Domain, ShapeError

SQUARE = "POLYGON ((0 0, 1 0, 1 1, 0 1, 0 0))"


def feature(geometry, **properties):
    return {"type": "Feature", "properties": properties, "geometry": geometry and geometry.__geo_interface__}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def geodesic_area(geometry):
    dense = shapely.orient_polygons(shapely.segmentize(geometry, 0.05))
    return pyproj.Geod(ellps="WGS84").geometry_area_perimeter(dense)[0]


@pytest.mark.parametrize(
    "content",
    [
        "polygon((0 0,1 0,\r\n1 1,0 1))",
        f'wkt_geom,id\n"{SQUARE}",7\n',
        f"-- a square (of side 1)\n{SQUARE};".encode("utf-16"),
        "LINESTRING Z (0 0 2, 1 0 2, 1 1 2, 0 1 2, 0 0 2)",
        "MULTIPOLYGON (EMPTY, ((0 0, 1 0, 1 1, 0 1, 0 0)))",
    ],
)
def test_wkt_variations(read, content):
    assert read(".wkt", content).area == 1


def test_wkt_with_a_coordinate_system(read):
    assert read(".wkt", f"SRID=4326;{SQUARE}").area == pytest.approx(
        geodesic_area(shapely.box(0, 0, 1, 1)), 1e-4
    )
    assert read(".wkt", f"SRID=4326;{SQUARE}", planar=True).area == 1


@pytest.mark.parametrize(
    ("geometry", "same_as"),
    [
        (shapely.box(-109, 37, -102, 41), None),
        (shapely.box(179, 10, -179, 12), shapely.box(0, 10, 2, 12)),
        (shapely.box(179, 10, 180, 12) | shapely.box(-180, 10, -179, 12), shapely.box(0, 10, 2, 12)),
        (shapely.box(-180, -90, 180, -80), None),
    ],
)
def test_degrees_become_true_areas_without_seams(read, geometry, same_as):
    domain = read(".geojson", json.dumps(feature(geometry)))
    assert (domain.units, domain.parts, domain.holes) == ("m", 1, 0)
    assert domain.area == pytest.approx(geodesic_area(same_as or geometry), rel=1e-4)


def test_a_square_on_the_ground_stays_square(read):
    domain = read(".geojson", json.dumps(feature(shapely.box(10, 59.995, 10.02, 60.005))))
    assert np.ptp(domain.boundary.controls, axis=(0, 1)) == pytest.approx([1116, 1114], abs=1)


def test_declared_systems(read):
    def area(system):
        crs = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{system}"}}
        return read(".json", collection(feature(shapely.box(0, 8399738, 100, 8399838)), crs=crs)).area

    assert area(32633) == 1e4
    assert area(3857) == pytest.approx(2500, rel=1e-2)  # at 60 degrees north


def test_features_are_picked_by_name_or_number(read, tmp_path):
    crossed = shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)])
    members = feature(shapely.box(0, 0, 1, 2), NAME="Lake\rOne"), feature(crossed), feature(None)
    content = collection(*members, feature(shapely.Point(0, 0)))
    assert read(".geojson", content, name="lake one", planar=True).area == 2
    assert read(".geojson", content, name="1").name == "Lake One"
    for name, message in [
        (None, "2 shapes ('Lake One', '2')"),
        ("Two", "names are"),
        ("2", "near (0.5, 0.5)"),
    ]:
        with pytest.raises(ShapeError, match=re.escape(message)):
            read(".geojson", content, name=name)
    (tmp_path / "two.wkt").write_text(f"{SQUARE}\nPOLYGON ((0 0, 4 0, 0 1, 0 0))\n")
    assert [domain.area for domain in Domain.read_all(tmp_path / "two.wkt")] == [1, 2]


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        (".geojson", json.dumps(feature(shapely.box(0, 0, 500, 300))), "--planar"),
        (".geojson", '{"type": "Polygon", "coordinates": [[[0, 0], [1', "not valid GeoJSON"),
        (".geojson", '{"type": "Polygon", "coordinates": 3}', "not valid GeoJSON"),
        (".geojson", "[[0, 0], [1, 0], [0, 1]]", "not GeoJSON"),
        (".geojson", collection(), "no polygon"),
        (".wkt", SQUARE[:-8], "not valid WKT"),
        (".wkt", "CURVEPOLYGON (CIRCULARSTRING (0 0, 2 0, 0 0))", "curved WKT"),
        (".wkt", "hello", "not WKT"),
        (".shp", "hello", "type is unknown"),
    ],
)
def test_refusals(read, suffix, content, message):
    with pytest.raises(ShapeError, match=message):
        read(suffix, content)
