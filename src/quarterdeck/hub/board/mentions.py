"""Finds @names in Markdown's prose.

This runs while the store's writer waits, so it takes linear time on any text. A Markdown parser needs
seconds for the worst comments.
"""

import re

from quarterdeck.hub.accounts.members import NAME, members
from quarterdeck.hub.core.access import Context
from quarterdeck.model.records import Member

_MENTION = re.compile(rf"@(?<![\w@./\\-]@)((?>{NAME}))(?![\w/@])")
_FENCED = re.compile(
    r"^[ \t>*+\d.)-]*+ (`{3,}+(?![^\n]*`) | ~{3,}+) .*? (?: ^[ \t>]*+ \1 [`~]*+ [ \t]*+$ | \Z)",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_INDENTED = re.compile(r"(?:\A|\n\n)(?![ \t]*+(?:[*+-]|\d++[.)]) )(?:(?: {4}|\t)[^\n]*+\n*+)++")
_SPAN = re.compile(r"(?<!`)(`{1,3}+)(?!`)(?:[^`\n]++|\n(?!\n)|`++)*?\1(?!`)")


def mentioned_agents(context: Context, body: str) -> list[str]:
    return [member.name for member in mentioned_members(context, body) if member.kind == "agent"]


def mentioned_members(context: Context, body: str) -> list[Member]:
    """People and agents. A name in code, such as a decorator, does not count."""
    if "@" not in body:
        return []
    for code in (_FENCED, _INDENTED):
        body = code.sub("\n\n", body)
    named = {name.casefold() for name in _MENTION.findall(_SPAN.sub(" ", body))}
    return [
        member for member in members.all(context) if member.name.casefold() in named and not member.archived
    ]
