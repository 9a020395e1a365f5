"""The CSS that svgelements would misread without a word."""

import re
from xml.etree import ElementTree

from drumhead.geometry.errors import ShapeError

_SIMPLE = re.compile(r"\*|#[\w-]+|[\w-]*(\.[\w-]+)?")  # the selectors that it applies
_SHAPING = re.compile(
    r"fill\s*:\s*(none|transparent|white|#fff)|fill-rule|display\s*:\s*none|visibility|opacity\s*:\s*0(?![.\d])"
    r"|(?<!-)transform\s*:",
    re.IGNORECASE,
)
_IGNORED = re.compile(r"!\s*important|(?<![\w-])[\w-]+\s*:\s*inherit\b")  # each would be taken for black


def simplify_styles(root: ElementTree.Element) -> None:
    """Drop `inherit` and `!important`, and refuse a rule that shapes the drawing but cannot be applied."""
    for node in root.iter():
        node.attrib = {key: value for key, value in node.attrib.items() if value != "inherit"}
        if "style" in node.attrib:
            node.set("style", _IGNORED.sub("", node.attrib["style"]))
    for sheet in root.iterfind(".//{*}style"):
        sheet.text = _IGNORED.sub("", re.sub(r"(?s)/\*.*?(\*/|$)", "", sheet.text or ""))
        for rule in sheet.text.split("}"):
            selectors, _, declarations = rule.partition("{")
            if ":" in selectors or "@" in selectors or not _SHAPING.search(declarations):
                continue  # pseudo-classes and at-rules are for pointers, dark themes and animations
            for selector in map(str.strip, selectors.split(",")):
                if not _SIMPLE.fullmatch(selector):
                    raise ShapeError(
                        f"the style rule for {selector[:40]!r} cannot be applied; export with inline styles"
                    )
