import pandas as pd
import pytest

pytestmark = pytest.mark.xdist_group("smoke")


def test_the_shipped_surrogate_is_scored_on_the_studys_domains(smoke):
    table = pd.read_csv(smoke.folder / "results/smoke/tables/surrogate.csv", index_col="index")
    assert list(table.index) == [*map(str, range(1, 21)), "mean"]
    assert table.mape["mean"] < 0.05 and table.rel_l1["1"] < 0.3 and table.paper_mape["1"] == 1.15
    assert not (smoke.folder / "results/surrogate").exists()
