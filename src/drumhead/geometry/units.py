"""Units of length, and the ways in which people spell them."""

METRES = {
    **{"angstrom": 1e-10, "nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "dm": 0.1, "m": 1.0, "km": 1e3},
    **{"uin": 2.54e-8, "mil": 2.54e-5, "pt": 0.0254 / 72, "pc": 0.0254 / 6, "in": 0.0254},
    **{"ft": 0.3048, "ftUS": 1200 / 3937, "yd": 0.9144, "mi": 1609.344},
}
_PREFIXES = {"nano": "n", "micro": "u", "milli": "m", "centi": "c", "deci": "d", "": "", "kilo": "k"}
_SPELLINGS = {
    **{symbol.casefold(): symbol for symbol in (*METRES, "px")},
    **{prefix + stem: f"{letter}m" for prefix, letter in _PREFIXES.items() for stem in ("metre", "meter")},
    **{"micron": "um", "\u03bcm": "um", "\ufffdm": "um"},  # the last is a micro sign not saved as Unicode
    **{"inch": "in", "inches": "in", "foot": "ft", "feet": "ft", "us survey foot": "ftUS"},
    **{"yard": "yd", "mile": "mi", "pixel": "px"},
}


def unit_named(text: str) -> str | None:
    """The symbol of a length, such as "mm" for "Millimeters"; None if the text names none."""
    name = text.strip().casefold()
    return _SPELLINGS.get(name) or (_SPELLINGS.get(name.removesuffix("s")) if len(name) > 3 else None)
