"""The `drumhead` command. Each subcommand is a module here with `main(argv) -> status`, loaded on use."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

COMMANDS = {
    "solve": "eigenvalues and modes of shape files, by finite elements",
    "predict": "the same from the trained surrogate, with finite elements as its fallback",
    "optimize": "the best shape for a formula in its eigenvalues",
    "hear": "a shape that has given eigenvalues or frequency ratios",
    "train": "train one of the paper's networks, or a sweep of them",
    "workflow": "the paper's whole study, by Snakemake, in this folder",
}
BAD_INPUT = 2


class Parser(argparse.ArgumentParser):
    """A parser whose complaints are reported like any other bad input."""

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see '{self.prog} --help'")


def describe(error: Exception) -> str:
    """An error as one line for the user."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(str(error))


def printable(text: str) -> str:
    """One line without control characters, which a file could use to take over the terminal."""
    return "".join(char if char.isprintable() else "?" for char in " ".join(text.split()))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = Parser(
        prog="drumhead",
        usage="drumhead COMMAND [ARGUMENTS]",
        description="Learn and compute the eigenpairs of planar shapes.",
        epilog="commands:\n" + "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    parser.add_argument("command", nargs="?", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's encoding
    try:
        options = parser.parse_args(arguments[:1])
        if options.command:
            return import_module(f"drumhead.cli.{options.command}").main(arguments[1:])
        if options.version:
            from importlib.metadata import version

            print(f"drumhead {version('drumhead')}")
        else:
            parser.print_help()
        return 0
    except BrokenPipeError:
        # The reader, such as `head`, has left. Without this, Python complains when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError) as error:
        print(f"drumhead: error: {describe(error)}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
