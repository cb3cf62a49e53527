"""Labels. One exists as soon as an issue carries it; a record adds its colour."""

import sqlalchemy as sa
from msgspec import UNSET, Struct, UnsetType

from quarterdeck.hub.board.renaming import renamed, rewrite_filter
from quarterdeck.hub.board.tables import issue_terms, issues, labels
from quarterdeck.hub.board.terms import issues_with, term_is
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Colour, Input, Name, NewId, Nothing, at_most, one_line
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.model.errors import NotFound
from quarterdeck.model.records import Label
from quarterdeck.model.time import now

MAX_LABELS = 30

_USES = sa.select(issue_terms.c.value, sa.func.count()).where(*term_is("label")).group_by(issue_terms.c.value)


def label_names(names: tuple[str, ...]) -> tuple[str, ...]:
    at_most(MAX_LABELS, "labels", names)
    return tuple(dict.fromkeys(one_line("label", name, 50).lower() for name in names))


class LabelUse(Struct):
    name: str
    colour: str | None
    issues: int


@reads(Grant.READ, folded=True)
def list_labels(context: Context, args: Nothing) -> list[LabelUse]:
    """Every label, with how many issues carry it."""
    uses = {row[0]: row[1] for row in context.execute(_USES)}
    colours = {label.name: label.colour for label in labels.all(context)}
    return [LabelUse(name, colours.get(name), uses.get(name, 0)) for name in sorted({*uses, *colours})]


class SetLabel(Input, frozen=True):
    name: Name
    colour: Colour | UnsetType | None = UNSET
    rename: Name | None = None
    id: NewId | None = None


@writes(Grant.MANAGE, folded=True)
def set_label(context: Context, args: SetLabel) -> Label:
    """Adds, colours or renames a label. Renaming it to another label merges the two."""
    (old,), (name,) = label_names((args.name,)), label_names((args.rename or args.name,))
    colour = None
    if name != old:
        colour = _replace(context, old, name)
        rewrite_filter(context, "label", lambda filters: renamed(filters.label, {old: name}))
    label = labels.find(context, name=name) or labels.add(
        context, Label(id=labels.free_id(context, args.id), created_at=now(), name=name, colour=colour)
    )
    return labels.change(context, label, **args.given("name", "rename", "id"))


class NameLabel(Input, frozen=True):
    name: Name


@writes(Grant.MANAGE, folded=True)
def remove_label(context: Context, args: NameLabel) -> None:
    """Takes a label off every issue."""
    _replace(context, label_names((args.name,))[0], None)


def _replace(context: Context, old: str, new: str | None) -> str | None:
    """Gives the colour that the old one had."""
    label = labels.find(context, name=old)
    if label:
        labels.remove(context, label)
    elif not any(issues_with(context, "label", [old])):
        raise NotFound(f"There is no label {old!r}; `qd label list` shows them.")
    for issue in issues_with(context, "label", [old]):
        issues.change(context, issue, labels=renamed(issue.labels, {old: new}))
    return label.colour if label else None
