"""Knows some shell commands that change nothing. Whatever it does not understand may change anything."""

import re
import shlex

# Text that the shell takes literally, and patterns whose matches cannot be taken for options.
_WORD = r"""(?:[\w./:,+@%=^~-]|'[^']*'|"[^"$`\\!]*")++|[\w./][\w./*?-]*+"""
_TOKEN = re.compile(
    rf" *(?:(?P<joint>&&|\|\|?|;)|2>(?:&1|/dev/null)(?=[ ;|]|$)|(?P<word>{_WORD})(?=[ ;|&]|$))"
)

READERS = {"cat", "cd", "cut", "diff", "du", "echo", "grep", "head", "ls", "nl", "pwd", "stat", "tail", "wc"}
GIT_READERS = {"blame", "diff", "grep", "log", "ls-files", "ls-tree", "rev-parse", "show", "status"}
# The options with which a reader writes or runs something. Git also takes any unambiguous start of one.
ESCAPES = {
    "find": re.compile(r"-(delete|exec|ok|fprint|fls)"),
    "git": re.compile(r"--(ou|op|ext-|textc)|-\w*O"),
    "rg": re.compile(r"--(pre|hostname-bin|search-zip)|-\w*z"),
}
PRINT_LINES = re.compile(r"\d+(,(\d+|\$))?p")


def only_reads(command: object) -> bool:
    if not isinstance(command, str):
        return False
    command, position = command.strip(), 0
    calls: list[list[str]] = [[]]
    while position < len(command):
        if not (token := _TOKEN.match(command, position)):
            return False
        if token["joint"]:
            calls.append([])
        elif token["word"]:
            calls[-1] += shlex.split(token["word"])
        position = token.end()
    return all(map(_reads, calls))


def _reads(call: list[str]) -> bool:
    match call:
        case ["git", *rest] if not GIT_READERS.intersection(rest[:1]):
            return False
        case ["sed", "-n", script, *files]:
            return bool(PRINT_LINES.fullmatch(script)) and not any(file.startswith("-") for file in files)
        case [program, *arguments] if program in ESCAPES:
            return not any(map(ESCAPES[program].match, arguments))
        case [program, *_]:
            return program in READERS
    return False
