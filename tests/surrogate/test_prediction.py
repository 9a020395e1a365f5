import json
import pickle
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import shapely
import torch
from scipy.special import jn_zeros

import drumhead
from drumhead import Curve, Domain, predict, predict_many, solve
from drumhead.geometry.encoding import Encoding
from drumhead.geometry.pixels import pixel_centers
from drumhead.networks import EigenfunctionFNO, EigenvalueCNN, load_weights, save_weights
from drumhead.networks.wall import WallNetwork
from drumhead.surrogate import predict_each, prediction
from drumhead.surrogate.estimates import estimate
from drumhead.surrogate.families import FAMILIES, family_domain
from drumhead.surrogate.model import SHIPPED, Surrogate

SHARED = Path(__file__).parents[3] / "shared"
L_SHAPE = np.array([(0, 0), (0, 1), (-1, 1), (-1, -1), (1, -1), (1, 0)], dtype=float)
RECTANGLE = shapely.box(0, 0, 2, 1)
SCATTERED = np.random.default_rng(0).uniform(-1.2, 1.2, (2000, 2))


def relative_errors(spectrum, exact):
    return abs(spectrum.values / exact - 1)


def test_a_disc_has_the_zeros_of_bessel_functions():
    exact = np.sort([zero**2 for n in range(9) for zero in jn_zeros(n, 4) for _ in range(1 + (n > 0))])[:20]
    spectrum = predict(Curve.arc((0, 0), 1), 20)
    assert spectrum.method == "surrogate"
    assert (relative_errors(spectrum, exact) < np.minimum(spectrum.errors, 5e-4)).all()


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared reference values")
@pytest.mark.parametrize("name", ["l_shape", "gww_1", "gww_2"])
def test_published_spectra_with_reentrant_corners(name):
    [case] = (c for c in json.loads((SHARED / "reference/eigenvalues.json").read_text()) if c["name"] == name)
    spectrum = predict(shapely.from_wkt(case["wkt"]), 20)
    assert spectrum.method == "surrogate"
    assert relative_errors(spectrum, case["values"][:20]).max() < 3e-3


def test_estimates_cover_the_errors_in_every_family():
    covered = []
    for family in FAMILIES:
        for spectrum in predict_many([family_domain(family, index, seed=7) for index in range(4)], 20):
            errors = relative_errors(spectrum, solve(spectrum.domain, 20).values)
            assert spectrum.errors.max() <= 5e-3 and errors.max() < 1e-2
            covered += [errors <= spectrum.errors] * (spectrum.method == "surrogate")
    assert len(covered) >= 34 and np.mean(covered) > 0.95


@pytest.mark.parametrize("length", [0.04, 0.06, 0.08])
def test_a_doubtful_value_is_not_passed_over_for_a_sure_one_above_it(length):
    cracked = shapely.box(0, 0, 1.1, 1) - shapely.box(0.5, 0.5, 0.5 + length, 0.5001)
    lowest = solve(cracked, 1, tol=3e-4).values[0]
    side = np.pi * np.sqrt(2 / (1.012 * lowest))  # of a square whose first value is 1.2% higher
    pairs = [Domain(cracked | shapely.box(1.5, y, 1.5 + side, y + side)) for y in np.linspace(-1, 1, 48)]
    network = load_weights(SHIPPED, WallNetwork).network
    for answer in estimate(network, pairs, 2400):
        assert abs(answer.values[0] / lowest - 1) < 2 * answer.errors[0]


def test_a_hairline_slit_with_kinks_is_not_taken_for_a_thick_one():
    y = np.linspace(0.64, 1.01, 200)
    path = shapely.linestrings(0.69 + 2e-4 * (-1) ** np.arange(200), y)
    plate = shapely.box(0, 0, 1.15, 1)
    kinked = plate - path.buffer(5e-5, cap_style="flat", join_style="mitre")
    exact = solve(plate - shapely.box(0.6898, 0.64, 0.6902, 2), 1, tol=3e-4).values[0]  # the slit's envelope
    placements = [Domain(kinked | shapely.box(x, 1.1, x + 0.1, 1.2)) for x in np.linspace(-1, 2, 64)]
    answers = estimate(load_weights(SHIPPED, WallNetwork).network, placements, 600)
    # This lattice is trusted up to half of tol, so four times its estimate is twice tol.
    assert max(abs(answer.values[0] / exact - 1) / answer.errors[0] for answer in answers) < 4


def test_modes_are_in_the_callers_units_with_the_signs_of_solve():
    points = SCATTERED + 1
    x, y = points.T
    exact = np.sqrt(2) * np.sin(np.pi * x / 2) * np.sin(np.pi * y) * shapely.contains_xy(RECTANGLE, points)
    np.testing.assert_allclose(predict(RECTANGLE, 1).evaluate(points)[0], exact, atol=0.01)
    domain = family_domain("paper", 0, seed=7)
    ours, theirs = (method(domain, 5).evaluate(SCATTERED / 2) for method in (predict, solve))
    assert (abs(ours - theirs).sum(axis=1) < 0.01 * abs(theirs).sum(axis=1)).all()


def test_no_mode_leaks_across_a_slit():
    halves = shapely.box(0, 0, 2.5, 1) - shapely.box(1.5, 0, 1.501, 1)
    spectrum, y = predict(halves, 1), np.linspace(0.1, 0.9, 50)
    assert spectrum.method == "surrogate"
    assert abs(spectrum.evaluate(np.stack([np.full(50, 1.515), y], axis=1))).max() < 2e-3


@pytest.mark.parametrize("scale", [1e-8, 1, 3e5])
def test_moving_turning_mirroring_and_scaling_change_nothing(scale):
    domain = family_domain("notched", 2, seed=7)
    matrix, offset = scale * np.array([[0.6, 0.8], [0.8, -0.6]]), scale * np.array([5e4, -6e5])
    before, after = predict(domain, 20), predict(domain.transformed(matrix, offset), 20)
    np.testing.assert_allclose(after.values * scale**2, before.values, rtol=2e-5)
    moved = after.evaluate(SCATTERED @ matrix.T + offset)[0] * scale
    np.testing.assert_allclose(moved, before.evaluate(SCATTERED)[0], atol=1e-3)


def test_a_result_does_not_depend_on_its_batch_or_on_keeping_its_modes(monkeypatch):
    monkeypatch.setattr(prediction, "_KEPT_MODES", 0)
    shapes = [L_SHAPE, shapely.box(0, 0, 900, 1), Curve.arc((0, 0), 1), family_domain("holes", 0, seed=7)]
    together = pickle.loads(pickle.dumps(predict_many(iter(shapes), 3)))
    monkeypatch.undo()
    for shape, spectrum in zip(shapes, together, strict=True):
        alone = predict(shape, 3)
        np.testing.assert_allclose(spectrum.values, alone.values, rtol=2e-5)
        np.testing.assert_allclose(spectrum.evaluate(SCATTERED)[0], alone.evaluate(SCATTERED)[0], atol=1e-3)


def test_the_stream_reads_only_as_far_as_it_must():
    shapes = iter([L_SHAPE] * 1000)
    next(predict_each(shapes))
    assert len(list(shapes)) > 900 and predict_many([]) == []


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (L_SHAPE, {"k": 21}),
        (L_SHAPE, {"tol": 1e-5}),
        (RECTANGLE - shapely.Point(0.9, 0.5).buffer(1e-3, quad_segs=1), {}),
        (shapely.box(0, 0, 900, 1), {}),
        (RECTANGLE | shapely.box(1e4, 1e4, 1e4 + 1, 1e4 + 1), {}),
    ],
    ids=["many values", "tight tolerance", "pinhole", "thread", "far apart"],
)
def test_finite_elements_take_over(shape, options):
    spectrum = predict(shape, **options)
    assert spectrum.method == "fem" and spectrum.errors.max() <= options.get("tol", 5e-3)


def test_torchs_global_settings_change_nothing():
    expected = predict(L_SHAPE).values
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu"):
            np.testing.assert_array_equal(predict(L_SHAPE).values, expected)
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 0}, "k must"),
        ({"tol": -1}, "tol must"),
        ({"model": "absent.safetensors"}, "no weights file"),
        ({"model": drumhead.__file__}, "safetensors"),
        ({"device": "abacus"}, "abacus"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        predict(L_SHAPE, **options)


def test_a_bad_shape_is_named_by_its_place():
    with pytest.raises(drumhead.ShapeError, match="domain 1"):
        predict_many([L_SHAPE, [(0, 0), (1, 1), (1, 0), (0, 1)]])


def test_one_shape_is_not_a_list_of_shapes():
    with pytest.raises(ValueError, match="use predict"):
        predict_many(RECTANGLE)


def test_a_network_with_a_foreign_encoding_is_refused(tmp_path):
    save_weights(tmp_path / "cnn", EigenvalueCNN(32, 1), encoding={"size": 32}, errors={})
    with pytest.raises(ValueError, match="unknown encoding"):
        predict(L_SHAPE, 1, model=tmp_path / "cnn")


def test_the_shipped_weights_carry_their_measured_errors():
    assert set(load_weights(SHIPPED, WallNetwork).errors) == set(FAMILIES) and SHIPPED.stat().st_size < 5e6


def test_another_surrogate_is_used_and_read_again_when_it_changes(tmp_path):
    surrogate, path = Surrogate.of(load_weights(SHIPPED, WallNetwork)), tmp_path / "mine.safetensors"
    surrogate.save(path, errors={})
    np.testing.assert_array_equal(predict(L_SHAPE, model=path).values, predict(L_SHAPE).values)
    surrogate.network.calibration *= 1000
    surrogate.save(path, errors={})
    assert predict(L_SHAPE, model=path).method == "fem"


def test_the_papers_networks_see_a_shape_through_their_saved_encoding(tmp_path):
    torch.manual_seed(0)
    encoding, domain = Encoding(32, dp=False), family_domain("many_sided", 0, seed=7)
    image, frame = encoding.encode(domain)
    outputs = {}
    for name, network in {"cnn": EigenvalueCNN(32, 2), "fno": EigenfunctionFNO(32, 2)}.items():
        save_weights(tmp_path / name, network, encoding=asdict(encoding), errors={})
        outputs[name] = network.eval()(torch.from_numpy(image)[None, None])[0].detach().numpy()

    cnn, fno = (predict(domain, 2, model=tmp_path / name) for name in outputs)
    assert (cnn.method, fno.method) == ("cnn", "fno")
    np.testing.assert_allclose(cnn.values, np.sort(outputs["cnn"]) * frame.scale**2, rtol=1e-4)
    np.testing.assert_allclose(cnn.errors, relative_errors(cnn, solve(domain, 2).values), atol=0.02)
    expected = abs(outputs["fno"] * image)
    expected *= frame.scale / np.sqrt((expected**2).mean(axis=(1, 2), keepdims=True))
    np.testing.assert_allclose(abs(fno.evaluate(frame.inverse()(pixel_centers(32)))), expected, atol=1e-4)
    with pytest.raises(ValueError, match="up to k = 2"):
        predict(domain, 3, model=tmp_path / "cnn")
