"""Where the Snakefile, its rules and conf/ are."""

from pathlib import Path


def bundle() -> Path:
    """The copy inside an installed wheel, or else the root of the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "_bundle" if (package / "_bundle").is_dir() else package.parents[1]
