"""`drumhead predict`: the surrogate on shape files."""

from functools import partial

from drumhead.cli import spectra


def main(argv: list[str]) -> int:
    parser = spectra.parser(
        "predict",
        "Predict the lowest Dirichlet eigenpairs, by finite elements where the surrogate cannot meet --tol.",
        tol=5e-3,
    )
    parser.add_argument("--model", metavar="WEIGHTS", help="a surrogate, CNN or FNO that you trained")
    parser.add_argument("--device", default="cpu", help="such as cuda (default: cpu)")
    options = parser.parse_intermixed_args(argv)

    from drumhead.surrogate.prediction import load_model, predict_many  # --help should not wait for torch

    load_model(options.model, options.k, options.device)  # a bad model is one error, not one for each shape
    method = partial(predict_many, k=options.k, tol=options.tol, model=options.model, device=options.device)
    return spectra.run(options, method, batch=256)
