import numpy as np
import pytest

from drumhead import optimize
from drumhead.shapes.families import Design, fourier_family
from drumhead.shapes.prediction import predicted_responses
from drumhead.shapes.response import solved_response
from drumhead.shapes.size import Size
from drumhead.shapes.starts import random_designs

FAMILY = fourier_family(7, 12)


@pytest.mark.parametrize(("rough", "rel", "share"), [(False, 2e-3, 0.1), (True, 5e-3, 0.15)])
def test_the_surrogates_values_and_slopes_are_near_the_solvers(rough, rel, share):
    designs = random_designs(FAMILY, 3, np.random.default_rng(0))
    designs.append(Design(FAMILY, designs[0].parameters * [[1], [0.8]], np.array([-2, 2 + 0j])))
    for design, guess in zip(designs, predicted_responses(designs, 8, Size(), rough=rough), strict=True):
        exact = solved_response(design, 8, Size(), 1e-5)
        assert guess.values == pytest.approx(exact.values, rel=rel)
        errors = np.linalg.norm(guess.slopes[:, :8] - exact.slopes[:, :8], axis=0)
        assert (errors < share * np.linalg.norm(exact.slopes[:, :8], axis=0)).all()


def test_either_route_ends_with_finite_elements_at_the_same_optimum():
    quick, exact = (optimize("lambda6", starts=4, surrogate=on) for on in (True, False))
    assert (quick.history[0].method, quick.history[-2].method) == ("surrogate", "fem")
    assert {step.method for step in exact.history} == {"fem"}
    assert quick.value == pytest.approx(exact.value, rel=5e-6)
