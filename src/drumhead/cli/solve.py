"""`drumhead solve`: finite elements on shape files."""

from functools import partial
from typing import Any

from drumhead.cli import spectra
from drumhead.fem import solve
from drumhead.geometry import Domain
from drumhead.spectrum import Spectrum


def main(argv: list[str]) -> int:
    parser = spectra.parser(
        "solve", "Find the lowest eigenpairs of the Laplacian by finite elements.", tol=1e-4
    )
    parser.add_argument(
        "--boundary",
        choices=("dirichlet", "neumann"),
        type=str.lower,
        default="dirichlet",
        help="a clamped or a free edge (default: dirichlet)",
    )
    options = parser.parse_intermixed_args(argv)
    return spectra.run(options, partial(_solve_each, k=options.k, tol=options.tol, boundary=options.boundary))


def _solve_each(domains: list[Domain], **options: Any) -> list[Spectrum]:
    return [solve(domain, **options) for domain in domains]
