import numpy as np
import pytest
import shapely

from drumhead import Curve, Domain, ShapeError

ELLIPSE = Curve.arc((0, 0), 1, 0.2).transformed([[3, 1], [0.5, 2]])
PETAL = Curve.bezier([[(0, 0), (1, -1), (2, 1), (1, 1)]], [2, 1, 3, 1]).closed()
SHAPES = {
    "polygons": Domain([[(0, 0), (3, 0), (0, 4)], [(0.5, 0.5), (1, 0.5), (1, 1)], [(5, 0), (6, 0), (5, 1)]]),
    "arcs": Domain([Curve.arc((7, 1), 2, 1, 4).closed(), Curve.arc((6, 1), 0.3)], units="mm", name="<a & b>"),
    "ellipse": Domain(ELLIPSE.transformed(1e-8 * np.eye(2))),
    "cubics": Domain(Curve.bezier([[(0, 0), (2, -1), (3, 2), (1, 2)]]).closed(), y_down=True),
    "rational": Domain(PETAL),
}


def as_seen(domain):
    return shapely.transform(domain.geometry, lambda points: points * [1, -1 if domain.y_down else 1])


@pytest.mark.parametrize("suffix", [".svg", ".dxf", ".wkt", ".csv"])
@pytest.mark.parametrize("name", SHAPES)
def test_outlines_round_trip(tmp_path, name, suffix):
    domain, path = SHAPES[name], tmp_path / f"outline{suffix}"
    domain.write(path)
    again = Domain.read(path)
    exact = name == "polygons" or suffix == ".dxf" or (suffix == ".svg" and name != "rational")
    assert again.area / domain.area == pytest.approx(1, abs=1e-12 if exact else 1e-5)
    assert (len(again.boundary) == len(domain.boundary)) == exact
    assert (again.parts, again.holes, again.notices) == (domain.parts, domain.holes, ())
    assert again.units == (None if suffix == ".wkt" else domain.units)
    assert as_seen(again).symmetric_difference(as_seen(domain)).area < 1e-3 * domain.area


def test_an_unknown_type_writes_nothing(tmp_path):
    with pytest.raises(ShapeError, match="must end in"):
        SHAPES["arcs"].write(tmp_path / "outline.step")
    assert not list(tmp_path.iterdir())
