import io

import ezdxf
import numpy as np
import pytest
from ezdxf.math import rational_bspline_from_arc
from numpy import pi

from drumhead import ShapeError

MIRRORED = {"extrusion": (0, 0, -1)}
STADIUM = [(0, 0, 0), (2, 0, 1), (2, 2, 0), (0, 2, 1)]


@pytest.fixture
def space():
    drawing = ezdxf.new(units=4)
    drawing.linetypes.add("CENTER", [2, 1.25, -0.25, 0.25, -0.25])
    return drawing.modelspace()


@pytest.fixture
def drawn(space, read):
    def drawn(edit=lambda text: text, **options):
        space.doc.write(stream := io.StringIO())
        return read(".dxf", edit(stream.getvalue()), **options)

    return drawn


def add_square(space, side=4, gap=0.0):
    for start, end in [
        ((0, 0), (side, 0)),
        ((0, side), (side, side)),
        ((side, gap), (side, side)),
        ((0, side), (0, 0)),
    ]:
        space.add_line(start, end)


def test_bulges_circles_and_ellipses_are_exact(space, drawn):
    space.add_lwpolyline(STADIUM, format="xyb", close=True)
    space.add_polyline2d([(5, 0, -0.5), (7, 0, -2)], format="xyb", close=True)  # a circle of radius 1.25
    space.add_circle((-2, 1), 0.5, MIRRORED)
    space.add_ellipse((0, 1), (0.3, 0.4), 0.5)
    domain = drawn()
    assert (domain.units, domain.parts, domain.holes) == ("mm", 2, 2)
    assert domain.area == pytest.approx(4 + pi * (1 + 1.25**2 - 0.25 - 0.125), rel=1e-13)


def test_splines(space, drawn):
    space.add_spline().apply_construction_tool(rational_bspline_from_arc((0, 0), 1, 0, 180))
    space.add_open_spline([(-1, 0), (0, -2), (1, 0)], degree=2)
    assert drawn().area == pytest.approx(pi / 2 + 4 / 3, rel=1e-10)


@pytest.mark.parametrize("count", [24, 25])
def test_a_closed_spline_through_fit_points_has_no_kink(space, drawn, count):
    angles = np.arange(count) * pi / 12
    space.add_spline(np.column_stack([np.cos(angles), np.sin(angles)]).tolist()).closed = True
    assert drawn().area == pytest.approx(pi, rel=2e-5)


def test_lines_that_retrace_a_polyline_are_dropped(space, drawn):
    add_square(space)
    space.add_lwpolyline([(0, 0), (4, 0), (4, 4), (0, 4)], close=True)
    assert drawn().area == 16


@pytest.mark.parametrize("overshoot", [1, -1])
def test_untrimmed_sides_do_not_leave_their_hole_as_the_shape(space, drawn, overshoot):
    space.add_circle((0, 0), 1)
    space.add_line((-3, 0), (3, 0))
    space.add_line((0, -3), (0, 3))
    assert drawn().area == pytest.approx(pi)
    reach = 5 + overshoot
    for side in (-5, 5):
        space.add_line((-reach, side), (reach, side))
        space.add_line((side, -reach), (side, reach))
    with pytest.raises(ShapeError, match="not closed"):
        drawn()


def test_a_region_is_not_passed_over(space, drawn):
    space.add_circle((0, 0), 1)
    space.add_region().sat = ["400 0 1 0"]
    space.doc.dxfversion = "R2010"
    with pytest.raises(ShapeError, match="REGION"):
        drawn()


def test_nested_blocks_and_arrays(space, drawn):
    space.doc.blocks.new("hole", base_point=(1, 1)).add_circle((1, 1), 0.1)
    space.doc.blocks.new("slot").add_blockref("hole", (0, 0), {"xscale": -2, "rotation": 30})
    space.add_blockref("slot", (1, 1), {"yscale": 1.5}).grid(size=(2, 3), spacing=(1, 1))
    add_square(space)
    domain = drawn()
    assert (domain.holes, domain.area) == (6, pytest.approx(16 - 6 * 0.03 * pi, rel=1e-13))


def test_loose_pieces_among_annotations(space, drawn):
    space.add_line((2, 0), (0, 0))
    space.add_arc((-2, 1), 1, 90, 270, dxfattribs=MIRRORED)
    space.add_line((0, 2), (2, 2 + 1e-6))
    space.add_arc((0, 1), 1, 90, 270)
    space.add_line((0, 0), (2, 0))  # drawn twice
    space.add_line((0, 0), (0, -3))  # an extension line
    space.add_line((-2, 1), (4, 1))
    space.add_circle((1, 1), 0.5, {"linetype": "CENTER"})
    space.doc.layers.add("old").freeze()
    space.add_circle((1, 1), 9, {"layer": "old"})
    space.add_text("note")
    domain = drawn()
    assert (domain.holes, domain.area) == (0, pytest.approx(4 + pi, rel=1e-6))
    for notice in ("1 dashed CIRCLE", "1 TEXT", "1 duplicate", "gaps of up to 1e-06", "ignored 2 lines"):
        assert notice in " ".join(domain.notices)
    assert drawn(name="OLD").area == pytest.approx(81 * pi)


def add_sheet(space, width, height, layer, kind="polyline"):
    corners = [(0, 0), (width, 0), (width, height), (0, height)]
    if kind == "polyline":
        space.add_lwpolyline(corners, close=True, dxfattribs={"layer": layer})
    else:
        for start, end in zip(corners, np.roll(corners, 1, axis=0).tolist(), strict=True):
            space.add_line(start, end, {"layer": layer})
    space.add_text("Scale 1:1")
    space.add_circle((4, 4), 2, {"layer": "Cut"})
    space.add_circle((4, 4), 1, {"layer": "Holes"})


@pytest.mark.parametrize("kind", ["polyline", "lines"])
@pytest.mark.parametrize(
    ("width", "height", "layer", "units"),
    [
        (420, 297, "0", 4),
        (180, 277, "7", 0),
        (11, 8.5, "0", 0),
        (431.8, 279.4, "0", 4),
        (50, 30, "A-Border", 4),
    ],
)
def test_a_sheets_frame_is_not_taken_for_a_plate(space, drawn, width, height, layer, units, kind):
    space.doc.units = units
    add_sheet(space, width, height, layer, kind)
    with pytest.raises(ShapeError, match=f"{width} by {height} rectangle .* frame.*'Cut', 'Holes'"):
        drawn()
    assert drawn(name="cut, Holes").area == pytest.approx(3 * pi)
    assert drawn(name=f"{layer},Cut").area == pytest.approx(width * height - 4 * pi)
    with pytest.raises(ShapeError, match="no layer is named 'Hole'"):
        drawn(name="Cut,Hole")


def test_a_scaled_frame_with_a_title_box_is_known_by_its_block(space, drawn):
    block = space.doc.blocks.new("A3_Title")
    block.add_lwpolyline([(0, 0), (390, 0), (390, 277), (0, 277)], close=True)
    block.add_lwpolyline([(210, 0), (390, 0), (390, 40), (210, 40)], close=True)
    space.add_blockref("A3_Title", (0, 0), {"xscale": 5, "yscale": 5})
    space.add_circle((500, 500), 100)
    with pytest.raises(ShapeError, match="1950 by 1385 rectangle"):
        drawn()


def test_a_double_border_is_known_by_its_inner_line(space, drawn):
    add_sheet(space, 50, 30, "Frame")
    space.add_lwpolyline([(-1, -1), (51, -1), (51, 31), (-1, 31)], close=True)
    with pytest.raises(ShapeError, match="50 by 30 rectangle"):
        drawn()


def test_a_plate_of_another_size_is_no_frame(space, drawn):
    add_sheet(space, 300, 200, "Outline")
    space.add_circle((50, 50), 1, {"layer": "Subframe holes"})
    assert drawn().area == pytest.approx(300 * 200 - 4 * pi)


def test_a_plate_of_a_sheets_size_is_doubted_only_with_lettering(space, drawn):
    space.add_lwpolyline([(0, 0), (297, 0), (297, 210), (0, 210)], close=True)
    space.add_circle((50, 50), 10)
    assert drawn().holes == 1
    space.add_text("Scale 1:1")
    with pytest.raises(ShapeError, match="frame"):
        drawn()
    assert drawn(name="0").holes == 1


def test_a_hatch_serves_when_there_are_no_lines(space, drawn):
    paths = space.add_hatch().paths
    paths.add_polyline_path(STADIUM)
    edges = paths.add_edge_path()
    edges.add_arc((1, 1), 0.5, 0, 180, ccw=False)
    edges.add_ellipse((1, 1), (0.5, 0), 0.5, 180, 360)
    assert drawn().area == pytest.approx(4 + pi - pi / 8 - pi / 16, rel=1e-13)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", " \n"),
    ],
)
def test_saved_on_windows(space, drawn, edit):
    add_square(space)
    assert drawn(edit).area == 16


def test_a_file_without_a_header_has_no_units(read):
    tags = "0 SECTION 2 ENTITIES 0 CIRCLE 8 0 10 0 20 0 40 1 0 ENDSEC 0 EOF "
    assert read(".dxf", tags.replace(" ", "\n")).units is None


def test_a_broken_outline_does_not_leave_its_hole_as_the_shape(space, drawn):
    add_square(space, gap=0.1)
    space.add_circle((2, 2), 1)
    with pytest.raises(ShapeError, match=r"loose end at \(4, 0"):
        drawn()


def test_refusals(space, drawn):
    with pytest.raises(ShapeError, match="no outline"):
        drawn()
    add_square(space)
    with pytest.raises(ShapeError, match="end is missing"):
        drawn(lambda text: text[: len(text) // 2])
    with pytest.raises(ShapeError, match="the layers are '0'"):
        drawn(name="cut")
    space.add_line((0, 0), (4, 4))
    with pytest.raises(ShapeError, match="three or more lines meet"):
        drawn()
    space.add_circle((0, 0), 1, {"extrusion": np.array([0, 1, 1])})
    with pytest.raises(ShapeError, match="xy plane"):
        drawn()
    space.doc.blocks.new("dot").add_circle((0, 0), 1)
    space.add_blockref("dot", (0, 0)).grid(size=(9999, 9999), spacing=(3, 3))
    with pytest.raises(ShapeError, match="limit"):
        drawn()
