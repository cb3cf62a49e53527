"""How a catalog row describes a CLI that takes one prompt, prints JSON and exits."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

Scalar = str | int | bool
Condition = dict[str, Scalar | tuple[Scalar, ...] | dict[str, Any]]
"""By path, the value that it must have, or several to choose from. "" stands for a missing value."""
Paths = str | tuple[str, ...]
PROMPT_MARKS = ("{prompt_file}", "{prompt}")


class Rule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a message means. Each string is a path into it, such as `part.state.input`."""

    when: Condition = {}
    each: str | None = None
    """A list. The rule is tried on each of its elements, which paths reach as `item`."""
    session: str | None = None
    model: str | None = None
    text: str | None = None
    """A piece of what the agent says."""
    paragraph: str | None = None
    """A whole message of the agent's."""
    thinking: str | None = None
    call: str | None = None
    """The id of a tool call. The call begins with `tool` and `input`, and ends with `output`."""
    tool: str | None = None
    input: str | None = None
    output: Paths = ()
    failed_when: Condition = {}
    input_tokens: Paths = ()
    """Those not read from the cache. Counts are added up, over paths and over messages."""
    cached_tokens: Paths = ()
    output_tokens: Paths = ()
    dollars: Paths = ()
    error: Paths = ()
    """The turn has failed, with these words."""
    done: bool = False
    """The turn has ended well."""

    def __post_init__(self) -> None:
        for key, value in (self.when | self.failed_when).items():
            if isinstance(value, dict):  # what TOML makes of a bare key with a dot
                raise ValueError(f'a path with a dot goes in quotes: "{key}.{next(iter(value), "")}"')
        if (self.tool or self.output) and not self.call:
            raise ValueError("a rule with `tool` or `output` needs `call`, the path of the call's id")

    def matches(self, message: dict[str, Any]) -> Iterator[dict[str, Any]]:
        views = (
            [message | {"item": item} for item in at(message, self.each) or []] if self.each else [message]
        )
        return (view for view in views if holds(self.when, view))


class OneShot(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    rules: tuple[Rule, ...]
    prompt_args: tuple[str, ...] = ()
    """Arguments with `{prompt_file}` or `{prompt}`. Without them, the prompt goes to stdin."""
    prompt_line: str | None = None
    """What goes to stdin, with `{prompt}` as a JSON string, if that is not the bare prompt."""
    resume_args: tuple[str, ...] = ()
    """Arguments that continue `{session}`."""
    streams: bool = True
    """False if it prints nothing until it is done."""

    def __post_init__(self) -> None:
        if not any(rule.done for rule in self.rules):
            raise ValueError("one rule needs `done = true`, since an exit code does not prove success")
        if self.prompt_args and not any(mark in "".join(self.prompt_args) for mark in PROMPT_MARKS):
            raise ValueError("`prompt_args` needs {prompt_file} or {prompt}")
        if self.prompt_line and "{prompt}" not in self.prompt_line:
            raise ValueError("`prompt_line` needs {prompt}")
        if self.resume_args and "{session}" not in "".join(self.resume_args):
            raise ValueError("`resume_args` needs {session}")
        if self.resume_args and not any(rule.session for rule in self.rules):
            raise ValueError("`resume_args` needs a rule with `session`, the path of the session's id")


def at(message: Any, path: str | None) -> Any:
    """None for what is not there."""
    if not path:
        return None
    for key in path.split("."):
        message = message.get(key) if isinstance(message, dict) else None
    return message


def all_at(message: dict[str, Any], paths: Paths) -> list[Any]:
    return [value for path in _several(paths) if (value := at(message, path)) is not None]


def holds(condition: Condition, message: dict[str, Any]) -> bool:
    found = ((at(message, path), _several(wanted)) for path, wanted in condition.items())
    return all(("" if value is None else value) in wanted for value, wanted in found)


def _several(values: Any) -> tuple[Any, ...]:
    return values if isinstance(values, tuple) else (values,)
