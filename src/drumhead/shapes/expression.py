"""Objectives typed as text, such as "lambda2 / lambda1". The text is parsed and never run."""

import ast
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from drumhead.geometry.curve import Floats

_EIGENVALUE = re.compile(r"(?:lambda|lam|l|λ)_?([0-9]+)", re.IGNORECASE)
_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS = {"abs": np.abs, "exp": np.exp, "log": np.log, "ln": np.log, "sqrt": np.sqrt}
_REDUCTIONS = {"max": np.maximum, "min": np.minimum, "sum": np.add}
_TYPOGRAPHY = str.maketrans({"^": "**", "\u2212": "-", "\u00d7": "*", "\u00b7": "*", "{": "(", "}": ")"})
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+")
_TEX_NAME = re.compile(r"\\?(lambda|λ)(?:_\{([0-9]+)\})?")
_LONGEST, _DEEPEST = 10_000, 200
_ALLOWED = "use lambda1, lambda2, ..., numbers, pi, + - * / ^, abs, exp, log, sqrt, sum, min and max"

Term = Callable[[Floats], Any]


@dataclass(frozen=True)
class Expression:
    term: Term
    k: int  # the highest eigenvalue that it names

    def __call__(self, values: Floats) -> Any:
        with np.errstate(all="ignore"):
            return self.term(values)


def parse(text: str) -> Expression:
    if len(text) > _LONGEST:
        raise ValueError(f"the objective is longer than the limit of {_LONGEST:,} characters")
    source = _SUPERSCRIPT.sub(r"^(\g<0>)", _TEX_NAME.sub(r"\1\2", text))
    source = " ".join(unicodedata.normalize("NFKC", source).translate(_TYPOGRAPHY).split())
    try:
        tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"the objective {text[:80]!r} is not a formula; {_ALLOWED}") from None
    numbers: list[int] = []
    term = _term(source, tree.body, numbers, 0)
    if not numbers:
        raise ValueError(f"the objective {text[:80]!r} names no eigenvalue; {_ALLOWED}")
    return Expression(term, max(numbers))


def _term(source: str, node: ast.expr, numbers: list[int], depth: int) -> Term:
    """The node as a function of the values. The eigenvalues that it names are added to `numbers`."""
    if depth > _DEEPEST:
        raise ValueError(f"the objective nests more than {_DEEPEST} operations; shorten it")

    def applied(function: Callable[..., Any], *operands: ast.expr) -> Term:
        terms = [_term(source, operand, numbers, depth + 1) for operand in operands]
        return lambda values: function(*[term(values) for term in terms])

    match node:
        case ast.Constant(int() | float() as number) if abs(number) < 1e308 and not isinstance(number, bool):
            return lambda _: float(number)
        case ast.Name("pi"):
            return lambda _: np.pi
        case ast.Name("area" | "perimeter" as name):
            raise ValueError(f"leave {name} out of the objective: the area or the perimeter is held fixed")
        case ast.Name(name) if found := _EIGENVALUE.fullmatch(name):
            if (index := int(found[1]) - 1) < 0:
                raise ValueError(f"there is no {name}: the lowest eigenvalue is lambda1")
            numbers.append(index + 1)
            return lambda values: values[index]
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return applied(_OPERATORS[type(operator)], left, right)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return applied(_OPERATORS[type(sign)], operand)
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            return applied(_FUNCTIONS[name], argument)
        case ast.Call(ast.Name(name), [_, _, *_] as arguments, []) if name in _REDUCTIONS:
            return applied(lambda *each: reduce(_REDUCTIONS[name], each), *arguments)
    shown = ast.get_source_segment(source, node) or ""
    raise ValueError(f"the objective cannot contain {shown[:80]!r}; {_ALLOWED}")
