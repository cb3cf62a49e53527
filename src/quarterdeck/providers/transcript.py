"""Makes events that are safe to store out of what an agent says and does, and keeps a turn's answer."""

import json
import sys
from collections.abc import Callable

from quarterdeck.model.events import Event, Note, Text, Thinking, ToolResult, ToolUse

MAX_TOOL_BYTES = 64 << 10
MAX_TEXT_BYTES = 1 << 20
SUMMARY_KEYS = ("command", "file_path", "filePath", "path", "pattern", "query", "url", "description")


def clean(text: str, limit: int = MAX_TEXT_BYTES) -> str:
    """Text of at most `limit` bytes, without the NULs and lone surrogates that stores refuse."""
    data = text.replace("\0", "").encode(errors="replace")
    return _cut(data, len(data), limit)


def _cut(data: bytes, whole_size: int, limit: int) -> str:
    if whole_size <= limit:
        return data.decode()
    mark = f"\n[truncated: {whole_size:,} bytes in all]"
    return data[: limit - len(mark)].decode(errors="ignore") + mark


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(clean(text[: limit * 10]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def as_text(content: object) -> str:
    """The text of a tool's result: a string, content blocks as MCP has them, or any other JSON."""
    match content:
        case None:
            return ""
        case str(text) | {"text": str(text)}:
            return text
        case {"content": inner}:
            return as_text(inner)
        case {"type": "image" | "audio" as kind}:
            return f"[{kind}]"
        case list():
            return "\n".join(as_text(block) for block in content)
    return _as_json(content)


def describe(arguments: object, summary: str = "", limit: int = sys.maxsize) -> tuple[str, str]:
    """A tool's input in one line, and in full."""
    if isinstance(arguments, dict) and not summary:
        summary = next((str(arguments[key]) for key in SUMMARY_KEYS if arguments.get(key)), "")
    shown = arguments if isinstance(arguments, str) else _as_json(arguments)
    return one_line(summary), clean(shown, limit)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


class Transcript:
    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._emit = emit
        self.begin_turn()

    def begin_turn(self) -> None:
        self.used_tools = False
        self.questions: list[str] = []
        self._begin_answer()
        self._gap = ""

    def _begin_answer(self) -> None:
        self._answer = bytearray()
        self._answer_bytes = 0  # also those past the limit, which are not kept

    @property
    def answer(self) -> str:
        """The text after the last tool call. What came before it was narration."""
        return _cut(bytes(self._answer), self._answer_bytes, MAX_TEXT_BYTES).strip()

    @property
    def is_empty(self) -> bool:
        return not (self.used_tools or self.questions or self.answer)

    def paragraph(self) -> None:
        """The next text starts a new message, so it must not run into the last one."""
        self._gap = "\n\n"

    def text(self, piece: str) -> None:
        if piece := clean(piece):
            piece = self._gap + piece if self._answer else piece
            self._gap = ""
            data = piece.encode()
            self._answer += data[: MAX_TEXT_BYTES - len(self._answer)]
            self._answer_bytes += len(data)
            self._emit(Text(text=piece))

    def thinking(self, piece: str) -> None:
        if piece := clean(piece):
            self._emit(Thinking(text=piece))

    def tool_use(self, id: str, name: str, arguments: object, summary: str = "") -> None:
        self.used_tools = True
        self._begin_answer()
        summary, shown = describe(arguments, summary, MAX_TOOL_BYTES)
        self._emit(ToolUse(id=clean(id), name=one_line(name), summary=summary, input=shown))

    def tool_result(self, id: str, content: object, failed: bool) -> None:
        self._emit(ToolResult(id=clean(id), output=clean(as_text(content), MAX_TOOL_BYTES), failed=failed))

    def question(self, text: str, choices: list[str]) -> None:
        self.questions.append(clean("\n".join([text, *(f"- {choice}" for choice in choices)])))

    def note(self, text: str) -> None:
        self._emit(Note(text=one_line(text, 600)))
