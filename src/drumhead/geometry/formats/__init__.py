"""Shape files. Each format is a module, loaded on use.

One that holds a single shape has `read(path, name, planar)`. A collection has `features(path, planar)`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from json import detect_encoding
from os import PathLike
from pathlib import Path

from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import MAX_BYTES, ShapeError

FORMATS = {
    "points": (".csv", ".tsv", ".dat", ".txt", ".xy", ".npy"),
    "wkt": (".wkt",),
    "geojson": (".geojson", ".json"),
    "svg": (".svg",),
    "dxf": (".dxf",),
    "mask": (".png", ".bmp", ".gif", ".jpg", ".jpeg", ".tif", ".tiff"),
}
_COLLECTIONS = ("wkt", "geojson")
_WITH_NAMES = (*_COLLECTIONS, "svg", "dxf")


@dataclass(frozen=True)
class Feature:
    """One shape of a file. It is built on demand, in any process, so that a faulty one spoils no other."""

    name: str | None
    build: Callable[[], Domain]
    source: str = ""  # how messages refer to it

    def domain(self) -> Domain:
        with _blamed(self.source):
            return Domain(self.build(), name=self.name)


def features(path: str | PathLike[str], *, name: str | None = None, planar: bool = False) -> list[Feature]:
    """The file's shapes, or only those that `name` picks."""
    file = Path(path)
    size = file.stat().st_size
    with _blamed(str(path)):
        module = next((key for key, suffixes in FORMATS.items() if file.suffix.lower() in suffixes), None)
        if file.is_dir():
            raise ShapeError("this is a folder; name the files in it")
        if module is None:
            known = " ".join(suffix for suffixes in FORMATS.values() for suffix in suffixes)
            raise ShapeError(f"the file's type is unknown; its name must end in one of {known}")
        if size == 0:
            raise ShapeError("the file is empty")
        if size > MAX_BYTES:
            raise ShapeError(
                f"the file is larger than the limit of {MAX_BYTES // 10**6} MB; simplify the shape"
            )
        if name is not None and module not in _WITH_NAMES:
            raise ShapeError(f"no shape is named {name!r}: this type of file holds one shape and no names")
        reader = import_module(f"{__name__}.{module}")
        if module not in _COLLECTIONS:
            return [Feature(name, partial(reader.read, file, name, planar), str(path))]
        found = reader.features(file, planar)
        several = len(found) > 1
        if name is not None:
            found = _picked(found, name)
    return [Feature(one.name, one.build, f"{path} ({one.name})" if several else str(path)) for one in found]


def read_one(path: str | PathLike[str], *, name: str | None, planar: bool) -> Domain:
    found = features(path, name=name, planar=planar)
    if len(found) > 1:
        raise ShapeError(
            f"{path} holds {len(found)} shapes ({listed([one.name for one in found])}); "
            "pick one by its name or number, or use Domain.read_all"
        )
    return found[0].domain()


def read_text(path: Path) -> str:
    data = path.read_bytes()
    return data.decode(detect_encoding(data), errors="replace")


def listed(names: list[str | None], most: int = 30) -> str:
    return ", ".join(map(repr, names[:most])) + (", ..." if len(names) > most else "")


def _picked(found: list[Feature], name: str) -> list[Feature]:
    wanted = " ".join(str(name).split()).casefold()
    if matches := [one for one in found if " ".join((one.name or "").split()).casefold() == wanted]:
        return matches
    if wanted.isdecimal() and 1 <= int(wanted) <= len(found):
        return [found[int(wanted) - 1]]
    names = [one.name for one in found if one.name]
    choices = f"the names are {listed([*names])}" if names else "nothing in this file has a name"
    raise ShapeError(f"no shape is named {name!r}; {choices}")


@contextmanager
def _blamed(source: str) -> Iterator[None]:
    try:
        yield
    except ShapeError as error:
        raise ShapeError(f"{source}: {error}") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Report a parser's failure as bad input: on a damaged file, they raise errors of every type."""
    try:
        yield
    except (ShapeError, PermissionError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".")[:200] or type(error).__name__
        raise ShapeError(f"this is not valid {kind} ({reason}); export it again") from error
