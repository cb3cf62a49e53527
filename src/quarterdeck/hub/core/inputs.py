"""Building blocks of operations' inputs."""

import re
from collections.abc import Sized
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct

from quarterdeck.model.errors import Invalid
from quarterdeck.model.records import Name as Name

T = TypeVar("T")

MAX_CURSOR = 2**53
MAX_TEXT = 200_000
MAX_WAIT_SECONDS = 60

NewId = Annotated[str, Meta(pattern=r"^[0-9a-f]{21}", max_length=21)]
"""Eleven hex digits of the time in milliseconds, and ten random ones."""
Colour = Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}", max_length=7)]
Cursor = Annotated[int, Meta(ge=0, le=MAX_CURSOR)]
Wait = Annotated[
    float, Meta(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for news when there is none yet.")
]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Input(Struct, forbid_unknown_fields=True, frozen=True):
    def given(self, *skip: str) -> dict[str, Any]:
        """The fields that the caller set, for inputs whose fields default to UNSET."""
        values = {name: getattr(self, name) for name in self.__struct_fields__ if name not in skip}
        return {name: value for name, value in values.items() if value is not UNSET}


class Nothing(Input, frozen=True):
    pass


def parse(what: str, body: bytes | str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=kind)
    except RecursionError:
        problem = "it is nested too deeply"
    except (msgspec.DecodeError, UnicodeError) as error:
        problem = str(error)[:300]
    raise Invalid(f"The {what} is not valid: {problem}.")


def at_most(limit: int, what: str, items: Sized) -> None:
    if len(items) > limit:
        raise Invalid(f"There are {len(items):,} {what}; the limit is {limit:,}.")


def one_line(what: str, value: str, limit: int) -> str:
    line = text(what, " ".join(value.split()), limit)
    if not line:
        raise Invalid(f"The {what} cannot be empty.")
    if _CONTROL.search(line):
        raise Invalid(f"The {what} cannot hold control characters.")
    return line


def text(what: str, value: str, limit: int = MAX_TEXT) -> str:
    if len(value) > limit:
        raise Invalid(f"The {what} has {len(value):,} characters; the limit is {limit:,}.")
    if "\0" in value:
        raise Invalid(f"The {what} holds a NUL character, so it is not text.")
    return value.replace("\r\n", "\n")


def choices(names: list[str]) -> str:
    return ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
