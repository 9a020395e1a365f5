import numpy as np

from drumhead.geometry.random_domains import random_domain


def test_a_sample_depends_on_its_index_and_seed_alone():
    first, _, again = (random_domain(index).boundary.controls for index in (7, 3, 7))
    np.testing.assert_array_equal(first, again)
    assert len({random_domain(index, seed=seed).area for index in range(4) for seed in range(3)}) == 12


def test_polygons_alternate_with_smooth_curves():
    for index in range(0, 20, 2):
        assert random_domain(index).boundary.straight.all()
        curve = random_domain(index + 1).boundary
        ends = curve.velocity(np.arange(len(curve)), np.array([0.0, 1.0]))
        ends /= np.linalg.norm(ends, axis=-1, keepdims=True)
        assert not curve.straight.any()
        np.testing.assert_allclose(ends[:, 0], np.roll(ends[:, 1], 1, axis=0), atol=1e-9)
