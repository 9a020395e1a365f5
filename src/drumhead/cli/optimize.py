"""`drumhead optimize`: the best shape for a formula in its eigenvalues."""

from functools import partial

from drumhead.cli import Parser, searches


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="drumhead optimize",
        description="Find the shape of a given size that minimises a formula in its Dirichlet eigenvalues.",
    )
    add = parser.add_argument
    add("objective", help='such as "lambda5" or "lambda2 / lambda1"; has + - * / ^ abs exp log sqrt min max')
    add("--maximize", "--maximise", action="store_true", help="seek the greatest value instead")
    add("--area", type=float, help="the area to keep (default: 1, or that of the start)")
    add("--perimeter", type=float, help="keep this perimeter instead of the area")
    add("-k", type=int, help="how many eigenvalues to report (default: up to the last in the formula)")
    searches.add_options(parser)
    options = parser.parse_args(argv)

    from drumhead.shapes import optimize  # imports torch, which --help should not wait for

    own = {name: getattr(options, name) for name in ("objective", "k", "maximize", "area", "perimeter")}
    return searches.run(options, partial(optimize, **own), label=options.objective)
