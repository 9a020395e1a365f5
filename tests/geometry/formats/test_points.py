import io
import re

import numpy as np
import pytest

from drumhead import ShapeError

POINTS = [(0.5, 0), (1250.5, -1), (1250.5, 2.25), (0, 3)]


def rows(pattern, mark="."):
    return "".join(
        pattern.format(x=str(x).replace(".", mark), y=str(y).replace(".", mark), i=i) + "\n"
        for i, (x, y) in enumerate(POINTS)
    )


PLAIN = rows("{x},{y}")


@pytest.mark.parametrize(
    "content",
    [
        "NACA 2412\n" + rows("  {x}   {y}"),
        "Plate 7, rev. 2\n\nx,y\n" + PLAIN,
        "4\n" + rows("{x} {y}"),
        ",0,1\n" + rows("{i},{x},{y}"),
        '"x" "y"\n' + rows('"{i}" {x} {y}'),
        "y,weight,x\n" + rows("{y},{x},{x}"),
        "# y x\n" + rows("{y} {x}"),
        rows("{i}\t{x}\t{y}\t0"),
        "x (mm) y (mm) z (mm)\n" + rows("{x} {y} 0"),
        "x,y\n" + rows("{x},{y},0"),
        "Plot of y and x\n" + rows("{x} {y}"),
        "Plate rev 2\n2027-01-02\n" + PLAIN,
        "Exported 2027,by CAD 7\n" + PLAIN,
        rows("x,y\n{x},{y}"),
        rows("P{i},{x},{y},,"),
        "x;y\n" + rows("{x};{y}", ","),
        rows("{x} {y}", ","),
        rows('"{x}","{y}"', ","),
        rows("{x};{y}", ",").replace("1250", "1.250"),
        rows('"{x}","{y}"').replace("1250", "1,250"),
        rows("({x}, {y}),"),
        rows("{x} {y}  # corner"),
        rows("{x}D0 {y}E+00"),
        rows("{x},{y}\n,\n"),
        PLAIN.replace("-", "\u2212"),
        PLAIN + "0.5,0\n0.5,0\n",
        PLAIN + "Exported by someone\n",
        "n,x,y\n" + rows("{i},{x},{y}") + "Total,2501.5,4.25\n",
        "0.5,1250.5,1250.5,0\n0,-1,2.25,3\n",
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r"),
        rows("{x}\t{y}").encode("utf-16"),
        ("Größe\n" + PLAIN).encode("cp1252"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(read, content):
    assert sorted(map(tuple, read(".csv", content).boundary.controls[:, 0])) == sorted(POINTS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0,0\n1,0\n1,l\n0,1\n", "line 3"),
        ("0,0\n1,0\n1,1\n0,\n", "line 4"),
        ("x,y\n0,nan\n1,0\n1,1\n0,1\n", "line 2"),
        ("0,0,5\n1,0,7\n1,1,2\n0,1,1\n", "head two of them x and y"),
        ("0\t0\n1,250\t0\n0\t1,250\n", "decimals or thousands"),
        ("x (mm),y (in)\n0,0\n1,0\n0,1\n", "x is in mm but y is in in"),
        ("x;y\n0;0\n1.200;0\n0;800\n", "decimals or thousands"),
        ("x (mm),y (inches)\n0,0\n1,0\n0,1\n", "x is in mm but y is in in"),
        ("x,y,z\n0,0,0\n2,0,2\n2,1,2\n0,1,0\n", "a z that varies"),
        ("r,theta\n1,0\n2,1\n2,2\n1,3\n", "polar"),
        ("x,y\n0,0\n(1.5),0\n1,1\n0,1\n", "line 3"),
        ("x,y\n#DIV/0!,0\n1,0\n1,1\n0,1\n", "line 2"),
        ("x,y\nabout 1,0\n1,0\n1,1\n0,1\n", "line 2"),
        ("id,x,y\n1,0,\n2,5,\n3,1,\n", "line 2"),
        ("id,x\n1,0\n2,5\n3,1\n", "both x and y"),
        ("0,0\n1,0\nnan,nan\n1,1\n0,1\n", "line 3"),
        ("0,0\n1,0\n1,1\nnan,nan\n", "line 4"),
        ("0,0\n1,0\none,one\n0,1\n", "line 3"),
        ("0,1\n0.0,0.0\n3.0,0.0\n3.0,3.0\n1.0,3.0\n", "pandas"),
        ("x,y\n0,0\n1,1\n", "at least 3 rows"),
        ("0,0\n1,1\n1,0\n0,1\n", "shape.csv: the outline crosses itself near (0.5, 0.5)"),
        ("POLYGON ((0 0, 1 0, 0 1, 0 0))", ".wkt"),
        ("", "empty"),
        (bytes(range(256)), "at least 3 rows"),
    ],
)
def test_a_doubtful_list_is_refused(read, content, message):
    with pytest.raises(ShapeError, match=re.escape(message)):
        read(".csv", content)


@pytest.mark.parametrize(
    ("header", "units"),
    [
        ("X [mm],Y [mm]", "mm"),
        ("x (Millimeters),y (Millimeters)", "mm"),
        ("x,y\nmm,mm", "mm"),
        ("x in inches,y in inches", "in"),
        ("x_m,y_m", "m"),
        ("x (\u00b5m),y (\u00b5m)", "um"),
        ("x (10^-3 m),y (10^-3 m)", None),
        ("x_pt,y_pt", None),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_headers_give_units(read, header, units, encoding):
    assert read(".csv", f"{header}\n{PLAIN}".encode(encoding)).units == units


def test_a_column_may_tell_outlines_apart(read):
    plate = "ring,x,y\na,0,0\na,4,0\na,4,4\na,0,4\nb,1,3\nb,2,3\nb,2,2\nb,1,2\n"
    assert read(".csv", plate).area == 15
    assert read(".csv", "contour point,x,y\n" + rows("{i},{x},{y}")).area == read(".csv", PLAIN).area


def test_degrees_are_projected(read):
    degrees = "lat,lon\n60,0\n60,0.02\n60.01,0.02\n60.01,0\n"
    assert read(".csv", degrees).area == pytest.approx(1116.0 * 1114.1, rel=1e-3)
    assert read(".csv", degrees, planar=True).area == pytest.approx(2e-4)


def test_a_ring_after_a_closed_one_is_a_hole(read):
    domain = read(".txt", "0 0\n3 0\n3 3\n0 3\n0 0\n\n1 1\n2 1\n2 2\n1 2\n")
    assert (domain.area, domain.holes) == (8, 1)


def test_lednicer_airfoils(read):
    assert read(".dat", "WEDGE\n3. 3.\n\n0 0\n.5 .1\n1 0\n\n0 0\n.5 -.1\n1 0\n").area == pytest.approx(0.1)


def test_arrays(read):
    def saved(array):
        np.save(stream := io.BytesIO(), array)
        return stream.getvalue()

    assert read(".npy", saved(np.array(POINTS).T)).area == read(".csv", PLAIN).area
    with pytest.raises(ShapeError, match="not valid NumPy"):
        read(".npy", saved(np.array([{}], dtype=object)))
