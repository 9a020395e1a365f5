import numpy as np
import pandas as pd
import pytest

from drumhead import Curve, Domain
from drumhead.experiments.config import compose
from drumhead.experiments.gallery import exhibit
from drumhead.experiments.settings import Tracking


def test_the_table_comes_from_the_saved_outlines(tmp_path):
    square, discs, history = (tmp_path / name for name in ("square.svg", "discs.svg", "history.csv"))
    Domain([(0, 0), (3, 0), (3, 3), (0, 3)]).write(square)
    Domain([Curve.arc((x, 0), 1) for x in (-2, 2)]).write(discs)
    history.write_text("stage,method,evaluations,seconds,value\nconfirm,fem,7,0.5,1.0\n")
    gallery = compose("gallery.indices=[1,2]").gallery
    outputs = {"table": tmp_path / "gallery.csv", "picture": tmp_path / "gallery.png"}
    exhibit(gallery, [square, discs], [history] * 2, **outputs, scale="smoke", tracking=Tracking())
    table = pd.read_csv(outputs["table"], index_col="k")
    assert table["value"][1] == pytest.approx(2 * np.pi**2, rel=1e-7)
    assert table["excess_percent"].tolist() == pytest.approx([8.6457, 0], abs=1e-4)
    assert table["multiplicity"].tolist() == table["parts"].tolist() == [1, 2]
