"""Which runs go into which of the paper's figures."""

from collections.abc import Iterator, Mapping, Sequence

from matplotlib.figure import Figure

from drumhead.experiments.examples import Examples
from drumhead.experiments.figures.curves import plot_by_index, plot_losses
from drumhead.experiments.figures.examples import plot_examples, plot_samples, plot_worst
from drumhead.experiments.records import RunFolder, read_table
from drumhead.experiments.samples import remedy
from drumhead.experiments.settings import Dataset
from drumhead.experiments.stores import array_names, read
from drumhead.geometry.encoding import Encoding


def sample_figure(dataset: Dataset) -> Figure:
    """Figure 2."""
    store, names = next(iter(dataset.shards)), array_names(Encoding(max(dataset.data.resolutions)))
    with remedy(dataset, store):
        arrays = (
            read(store, names.images),
            read(store, names.values, modes=10),
            read(store, names.modes, modes=10),
        )
    return plot_samples(*(array[:6] for array in arrays))


def task_figures(
    task: str, first: Mapping[str, RunFolder], setting: str, lowest: Sequence[RunFolder], spectrum: RunFolder
) -> Iterator[Figure]:
    """Figures 5 to 8, or 9 to 13.

    `first` has the first-eigenpair run of each setting. At `setting`, `lowest` has the run behind each row of
    Table 2 or 4, and `spectrum` is the run for every index.
    """
    histories = {name: read_table(folder.history) for name, folder in first.items()}
    examples = {name: Examples.load(folder.examples) for name, folder in first.items()}
    metrics = read_table(spectrum.metrics)
    yield plot_losses(histories, "L1" if task == "eigenvalues" else "ARM2")
    yield plot_examples((name, own, 1) for name, own in examples.items())
    if task == "eigenvalues":
        yield plot_worst(examples[setting])
        yield plot_by_index(metrics)
    else:
        rows = [(setting, Examples.load(run.examples), index) for index, run in enumerate(lowest, 1)]
        yield plot_examples(rows[-2:])
        yield plot_by_index(metrics)
        every = Examples.load(spectrum.examples)
        yield plot_examples((setting, every, min(index, len(metrics))) for index in (10, 20))
