import pytest
from numpy import pi, sqrt

from drumhead import ShapeError

DISC = '<circle cx="5" cy="5" r="1" {}/>'
NESTED = 'd="M0 0h3v3h-3z M1 1h1v1h-1z"'
OUTLINE = 'fill="none" stroke="red"'
WINDOW = '<clipPath id="c"><rect width="{}" height="9"/></clipPath>'
CLIP = '<g clip-path="url(#c)"><circle cx="5" cy="5" r="1"/></g>' + WINDOW
XLINK = 'xmlns:xlink="http://www.w3.org/1999/xlink"'


def drawing(body, page='viewBox="0 0 10 10"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {XLINK} {page}>{body}</svg>'


@pytest.mark.parametrize(
    ("body", "area", "parts", "holes"),
    [
        (DISC.format(""), pi, 1, 0),
        (DISC.format('fill="white"'), pi, 1, 0),
        (DISC.format(OUTLINE), pi, 1, 0),
        (DISC.format('transform="rotate(20) skewX(30) scale(-2 3)"'), 6 * pi, 1, 0),
        ('<g transform="scale(2)"><ellipse rx="2" ry="1" transform="rotate(30)"/></g>', 8 * pi, 1, 0),
        ('<rect x="1" width="4" height="2" rx="1" transform="skewY(10)"/>', 4 + pi, 1, 0),
        ('<path d="M.1 .2a.7 .7 0 1 0 1.4 0a.7 .7 0 1 0-1.4 0"/>', 0.49 * pi, 1, 0),
        ('<path d="M0 0Q1 2 2 0"/>', 4 / 3, 1, 0),
        ('<polyline points="0,0 2,0 0,2"/>', 2, 1, 0),
        (f"<path {NESTED}/>", 9, 1, 0),
        (f'<g style="fill-rule:evenodd"><path {NESTED}/></g>', 8, 1, 1),
        (f'<path class="a" {NESTED}/><style>.a {{fill-rule: evenodd}}</style>', 8, 1, 1),
        ('<path d="M0 0h3v3h-3z m1 1v1h1v-1z"/>', 8, 1, 1),
        (f"<path {NESTED} {OUTLINE}/>", 8, 1, 1),
        ('<path d="M0 0L2 2V0L0 2z"/>', 2, 2, 0),
        (DISC.format("") + '<circle cx="6" cy="5" r="1"/>', 4 * pi / 3 + sqrt(3) / 2, 1, 0),
        ('<rect width="10" height="10"/>' + DISC.format('fill="#fff"'), 100 - pi, 1, 1),
        ('<rect width="100%" height="100%" fill="white"/>' + DISC.format(""), pi, 1, 0),
        ('<rect width="10" height="10" fill="white"/>' + DISC.format(OUTLINE), pi, 1, 0),
        ('<rect width="10" height="10" fill="navy"/>' + DISC.format('fill="gold"'), pi, 1, 0),
        ('<rect width="9" height="9" fill="white" stroke="black"/>' + DISC.format(OUTLINE), 81 - pi, 1, 1),
        ('<path d="M0 0h10v10H0z" fill="none"/>' + DISC.format(""), pi, 1, 0),
        (f'<rect width="9" height="9" {OUTLINE}/><text>A</text>' + DISC.format(""), pi, 1, 0),
        (f'<rect width="1" height="1" {OUTLINE}/>' + DISC.format(""), 1 + pi, 2, 0),
        (f'<path d="M0 0A1 1 0 0 0 2 0" {OUTLINE}/><line x2="2" stroke="red"/>', pi / 2, 1, 0),
        ('<defs><circle id="d" r="1"/></defs><use href="#d"/><use xlink:href="#d" x="3"/>', 2 * pi, 2, 0),
        (
            '<symbol id="s" viewBox="0 0 2 2"><circle r="1"/></symbol><use href="#s" width="4" height="4"/>',
            4 * pi,
            1,
            0,
        ),
        ('<marker><circle r="2"/></marker><circle r="1" display="none"/>' + DISC.format(""), pi, 1, 0),
        ('<g opacity="0"><circle r="2"/></g><circle r="1" visibility="hidden"/>' + DISC.format(""), pi, 1, 0),
        (DISC.format('fill="url(#gradient)"'), pi, 1, 0),
        (CLIP.format(9), pi, 1, 0),
        ('<circle cx="30" r="2"/>' + DISC.format(""), pi, 1, 0),
        ('<circle cx="30" r="1"/>', pi, 1, 0),
        ('<rect width="9" height="9"/>' + DISC.format('fill="#fefefe"'), 81 - pi, 1, 1),
        (f'<g {OUTLINE}><path {NESTED} fill="inherit"/></g>', 8, 1, 1),
        (f'<path {NESTED} style="fill:none !important;stroke:red"/>', 8, 1, 1),
        ("<style>svg circle {fill:red} a:hover {fill:none}</style>" + DISC.format(""), pi, 1, 0),
    ],
)
def test_the_shape_is_what_the_picture_shows(read, body, area, parts, holes):
    domain = read(".svg", drawing(body))
    assert domain.area == pytest.approx(area, rel=1e-12)
    assert (domain.parts, domain.holes, domain.y_down) == (parts, holes, True)
    assert len(domain.boundary) <= 8


@pytest.mark.parametrize(
    ("page", "units", "radius"),
    [
        ('width="20mm" height="30mm" viewBox="0 0 10 10"', "mm", 2),
        ('width="1in" height="2.54cm" viewBox="-5,-5,10,10"', "in", 0.1),
        ('width="210mm" height="297mm"', "mm", 25.4 / 96),
        ('width="800px" viewBox="0 0 10 10"', "px", 80),
        ('width="800" height="800" viewBox="0 0 10 10"', None, 1),
        ('width="100%" height="100%" viewBox="0 0 10 10"', None, 1),
        ('width="10mm" height="40mm" viewBox="0 0 10 10" preserveAspectRatio="none"', "mm", 2),
        ("", None, 1),
    ],
)
def test_units_are_those_of_the_page(read, page, units, radius):
    domain = read(".svg", drawing(DISC.format(""), page))
    assert (domain.units, domain.area) == (units, pytest.approx(pi * radius**2, rel=1e-13))


@pytest.mark.parametrize(
    ("page", "units"), [('width="auto" height="auto"', None), ('style="width:70mm; height:10mm"', "mm")]
)
def test_sizes_in_css_and_percentages(read, page, units):
    domain = read(".svg", drawing('<circle r="10%"/>', f'{page} viewBox="0 0 70 10"'))
    assert (domain.units, domain.area) == (units, pytest.approx(25 * pi))


def test_a_style_that_cannot_be_applied_is_refused(read):
    with pytest.raises(ShapeError, match="'g path'"):
        read(".svg", drawing(f"<style>g path {{fill:none}}</style><g><path {NESTED}/></g>"))


def test_an_element_is_picked_by_id(read):
    assert read(".svg", drawing('<g id="Top"><circle r="2"/></g>' + DISC.format("")), name="top").parts == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (drawing(f'<path d="M0 0h9v9h-9" {OUTLINE}/>' + DISC.format(OUTLINE)), "loose end"),
        (drawing(f'<path d="M0 0L2 2V0L0 2z" {OUTLINE}/>'), r"crosses itself near \(1, 1\)"),
        (drawing(CLIP.format(5)), "clip path"),
        (drawing("<text>A</text>"), "convert any text"),
        (drawing('<path d="M0 0h1v1L2"/>'), "not valid SVG"),
        (drawing('<g id="a"><use href="#a"/></g>'), "not valid SVG"),
        (
            drawing("".join(f'<g id="g{n}">' + f'<use href="#g{n + 1}"/>' * 9 + "</g>" for n in range(9))),
            "limit",
        ),
        (drawing(DISC.format(""))[:-3], "not valid SVG"),
        (drawing('<path d="M0 0h1v1LNaN 2z"/>'), "cannot be read at 'NaN"),
        ("<html/>", "not SVG"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(ShapeError, match=message):
        read(".svg", content)
