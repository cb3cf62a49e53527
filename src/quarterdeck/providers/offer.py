"""The models and reasoning levels that a CLI lists."""

from msgspec import Struct


class Model(Struct, frozen=True):
    id: str
    """What `Launch.model` takes."""
    name: str
    default: bool = False
    efforts: tuple[str, ...] = ()
    """Its reasoning levels, where the CLI lists them for each model."""


class Offer(Struct, frozen=True):
    models: tuple[Model, ...] = ()
    efforts: tuple[str, ...] = ()
    """The reasoning levels that any of the models has."""

    @classmethod
    def of(cls, models: list[Model]) -> "Offer":
        return cls(tuple(models), tuple(dict.fromkeys(level for model in models for level in model.efforts)))
