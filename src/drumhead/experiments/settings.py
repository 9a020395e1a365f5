"""What conf/ may hold, and the slice of it that each kind of job depends on."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from drumhead.geometry.encoding import Encoding

STORE_FORMAT = 1  # raise it when the layout of a store, or what a given recipe puts in it, changes
TASKS = ("eigenvalues", "eigenfunctions")


class Section(BaseModel):
    """A part of the configuration that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class AdaptiveLabels(Section):
    method: Literal["adaptive"]
    tol: float = Field(gt=0, lt=1)


class UniformLabels(Section):
    method: Literal["uniform"]
    order: PositiveInt
    size: PositiveFloat


Labels = Annotated[AdaptiveLabels | UniformLabels, Field(discriminator="method")]


class Recipe(Section):
    """All that a sample depends on, besides its index."""

    seed: int
    modes: int
    resolutions: tuple[int, ...]
    labels: Labels


class Shard(Section):
    """The samples from `start` up to `stop`: a labelling job's settings, and its store's attributes."""

    start: int
    stop: int
    exclude: tuple[int, ...]
    recipe: Recipe
    format: int = STORE_FORMAT

    @property
    def name(self) -> str:
        return f"{self.start:07d}-{self.stop:07d}"

    @property
    def indices(self) -> list[int]:
        return [index for index in range(self.start, self.stop) if index not in self.exclude]


class Data(Section):
    domains: int = Field(ge=20, lt=10**7)  # the split repeats every twenty
    shard_size: PositiveInt
    seed: NonNegativeInt
    modes: PositiveInt
    resolutions: tuple[Literal[32, 64], ...] = Field(min_length=1)
    exclude: tuple[NonNegativeInt, ...]


class Schedule(Section):
    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    decay: float = Field(gt=0, le=1)
    decay_every: PositiveInt  # epochs


class Training(Schedule):
    seed: NonNegativeInt
    precision: Literal["auto", "bf16", "fp32"]
    holdout: Literal["test", "validation"]
    # End with the mean of the weights over the last epoch. Unsaid when off, as in the surrogate's job.
    average: bool = Field(default=False, exclude_if=lambda average: not average)


class Scale(Section):
    name: str = Field(pattern=r"^[\w-]+$")
    domains: int
    shard_size: int
    threads: PositiveInt
    eigenvalues: Schedule
    eigenfunctions: Schedule


class Task(Section):
    name: Literal["eigenvalues", "eigenfunctions"]
    modes: PositiveInt
    first: PositiveInt = 1

    @property
    def last(self) -> int:
        return self.first + self.modes - 1


EncodingName = Annotated[str, Field(pattern=r"^\d+(\+dp)?(\+ma)?$", coerce_numbers_to_str=True)]


class Tuned(Section):
    """Keywords that one class of network gets in some settings."""

    network: str
    settings: tuple[EncodingName, ...]
    keywords: dict[str, Any]


class Study(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    settings: tuple[EncodingName, ...]
    spectrum: str

    @model_validator(mode="after")
    def _has_spectrum(self) -> Self:
        if self.spectrum not in self.settings:
            raise ValueError(f"study.spectrum is {self.spectrum}, which must be one of study.settings")
        return self


class Split(Section):
    seed: NonNegativeInt
    shapes: PositiveInt


class Draw(Split):
    """The first shapes of one of the surrogate's families, and the tolerance of their labels."""

    family: str
    tol: float


class SurrogateSettings(Section):
    weights: str | None
    families: dict[str, PositiveFloat]
    splits: dict[Literal["train", "calibration", "test"], Split] = Field(min_length=3)
    label_tol: float = Field(gt=0, lt=1)
    lattices: tuple[Annotated[int, Field(ge=300, le=20000)], ...] = Field(min_length=1)
    coverage: float = Field(gt=0, le=1)
    network: dict[Literal["width", "depth"], PositiveInt]
    training: Training

    @model_validator(mode="after")
    def _has_separate_splits(self) -> Self:
        if len({split.seed for split in self.splits.values()}) < len(self.splits):
            raise ValueError("each of surrogate.splits needs a seed of its own, or they would share shapes")
        return self

    def draw(self, split: Literal["train", "calibration", "test"], family: str) -> Draw:
        shapes = max(1, round(self.splits[split].shapes * self.families[family]))
        return Draw(family=family, seed=self.splits[split].seed, shapes=shapes, tol=self.label_tol)


class Comparison(Section):
    """Of families of approximators, on one inverse problem."""

    nodes: int = Field(ge=5)
    noise: PositiveFloat
    seed: NonNegativeInt
    penalty: float = Field(ge=0)
    families: tuple[str, ...] = Field(min_length=1)
    modules: dict[str, dict[str, Any]]

    @model_validator(mode="after")
    def _has_modules(self) -> Self:
        for family in self.families:
            if "_target_" not in self.modules.get(family, {}):
                raise ValueError(f"approximators.modules has no {family}, only {', '.join(self.modules)}")
        return self


class Gallery(Section):
    """Of the shapes with the least lambda_k."""

    indices: tuple[PositiveInt, ...] = Field(min_length=1)
    seed: NonNegativeInt
    tol: float = Field(gt=0, lt=1)
    best_known: tuple[PositiveFloat, ...]


class Tracking(Section):
    """An SQLite file below the working folder, the address of a server, or neither."""

    database: str | None = None
    server: str | None = None


class Dataset(Section):
    """The stores of one scale."""

    scale: str
    data: Data
    labels: Labels
    overrides: tuple[str, ...]  # as typed, to tell the user how to make the stores
    format: int = STORE_FORMAT

    @property
    def shards(self) -> dict[Path, Shard]:
        data, size = self.data, self.data.shard_size
        recipe = Recipe(seed=data.seed, modes=data.modes, resolutions=data.resolutions, labels=self.labels)
        shards = []
        for start in range(0, data.domains, size):
            stop = min(start + size, data.domains)
            exclude = tuple(sorted(index for index in data.exclude if start <= index < stop))
            shards.append(Shard(start=start, stop=stop, exclude=exclude, recipe=recipe))
        return {
            results(self.scale) / "data" / f"{shard.name}.zarr": shard for shard in shards if shard.indices
        }


class Run(Section):
    """One network to train and score."""

    task: Task
    model: dict[str, Any]
    encoding: Encoding
    training: Training
    dataset: Dataset
    overrides: tuple[str, ...]  # those that set it apart from the scale's own run of this name

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        data = self.dataset.data
        if self.encoding.resolution not in data.resolutions:
            raise ValueError(
                f"resolution {self.encoding.resolution} is not in data.resolutions {data.resolutions}"
            )
        if self.task.last > data.modes:
            raise ValueError(
                f"task.first and task.modes reach eigenpair {self.task.last}, "
                f"but data.modes is only {data.modes}"
            )
        return self

    @property
    def name(self) -> str:
        """Such as `eigenvalues-32+dp+ma-k1`, or `eigenfunctions-32+dp+ma-k1-from3` for the third alone."""
        start = f"-from{self.task.first}" if self.task.first > 1 else ""
        return f"{self.task.name}-{self.encoding.name}-k{self.task.modes}{start}"


class Settings(Section):
    """All of conf/. A new group there needs a field here."""

    scale: Scale
    data: Data
    labels: Labels
    task: Task
    model: dict[str, Any]
    tuned: tuple[Tuned, ...]
    encoding: Encoding
    training: Training
    study: Study
    approximators: Comparison
    surrogate: SurrogateSettings
    gallery: Gallery
    tracking: Tracking


def results(scale: str) -> Path:
    return Path("results") / scale


def encoding_named(name: str) -> Encoding:
    """The inverse of `Encoding.name`."""
    return Encoding(int(name.partition("+")[0]), "+dp" in name, "+ma" in name)
