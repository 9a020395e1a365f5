"""`drumhead train`: one network, or a sweep, configured by Hydra."""

from drumhead.experiments.sweep import sweep


def main(argv: list[str]) -> int:
    sweep(argv)
    return 0
