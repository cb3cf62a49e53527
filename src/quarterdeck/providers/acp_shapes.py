"""Reads the parts of ACP messages, in the shapes that different agents give them."""

import difflib
import re

from quarterdeck.model.events import Usage
from quarterdeck.providers.commands import only_reads
from quarterdeck.providers.offer import Model, Offer
from quarterdeck.providers.permissions import PermissionRequest
from quarterdeck.providers.session import Json
from quarterdeck.providers.transcript import as_text, describe

EFFORT_OPTIONS = ("thought_level", "effort", "reasoning_effort", "thinking")
READING_KINDS = ("read", "search", "think", "fetch")
WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def _snake(name: str) -> str:
    return name if name.islower() else WORD_START.sub("_", name).lower()


def kind_and_fields(update: Json) -> tuple[str, Json]:
    if kind := update.get("sessionUpdate") or update.get("type"):
        return _snake(kind), update
    [(kind, fields)] = update.items()
    return _snake(kind), fields


def option_for(session: Json, *names: str) -> Json | None:
    options = session.get("configOptions") or []
    return next(
        (option for option in options if option.get("category") in names or option["id"] in names), None
    )


def choices(option: Json | None) -> list[Json]:
    """They may come in groups."""
    listed = (option or {}).get("options") or []
    return [choice for entry in listed for choice in entry.get("options", [entry])]


def current_model(session: Json) -> str | None:
    model: str | None = (option_for(session, "model") or {}).get("currentValue")
    return model or (session.get("models") or {}).get("currentModelId")


def offer(session: Json) -> Offer:
    names = {choice["value"]: choice.get("name") for choice in choices(option_for(session, "model"))} or {
        model["modelId"]: model.get("name")
        for model in (session.get("models") or {}).get("availableModels") or []
    }
    current = current_model(session)
    if current:
        names.setdefault(current, None)
    return Offer(
        tuple(Model(id, name or id, default=id == current) for id, name in names.items()),
        tuple(choice["value"] for choice in choices(option_for(session, *EFFORT_OPTIONS))),
    )


def session_named(session: Json) -> str | None:
    """The session that a load says it has opened."""
    for vendor in (session.get("_meta") or {}).values():
        match vendor:
            case {"sessionProvenance": {"acpSessionId": str(id)}}:
                return id
    return session.get("sessionId")


def tool_text(call: Json) -> str:
    return "\n".join(
        _diff(block) if block.get("type") == "diff" else as_text(block) for block in call.get("content") or []
    )


def _diff(block: Json) -> str:
    old, new = (block.get("oldText") or "").splitlines(), block["newText"].splitlines()
    return "\n".join(difflib.unified_diff(old, new, block["path"], block["path"], lineterm=""))


def is_draft(call: Json) -> bool:
    """Some agents announce a call by the tool's name alone, while the model still writes its arguments."""
    is_early = call.get("status") == "pending" or call.get("rawInput") == {}
    return is_early and " " not in (call.get("title") or "")


def permission_request(call: Json, *, command_in_title: bool) -> PermissionRequest:
    kind, arguments, title = call.get("kind") or "other", call.get("rawInput"), call.get("title") or ""
    command = arguments.get("command") if isinstance(arguments, dict) else None
    if kind != "execute":
        command = None
    elif command is None and command_in_title:
        command = title
    shown = "\n".join(filter(None, (describe(arguments)[1] if arguments else title, tool_text(call))))
    summary = command if isinstance(command, str) else title
    return PermissionRequest.of(kind, shown, summary, reads_only=kind in READING_KINDS or only_reads(command))


def calls_server(call: Json, server: str) -> bool:
    """ACP has no field for a tool's MCP server, so agents put it in the tool's name."""
    if call.get("kind") not in (None, "other", "read"):
        return False
    meta = call.get("_meta") or {}
    name = meta.get("toolName") or meta.get("tool_name") or call.get("firstTitle") or ""
    server = re.escape(server)
    return bool(re.fullmatch(rf"(mcp__?)?{server}(__?|[-./])[a-z]\w*|\w+ \({server} MCP Server\)", name))


def is_question(call: Json, options: list[Json]) -> bool:
    """Some agents dress a question as a request for leave, with an option for each answer."""
    return str(call.get("toolCallId")).startswith("ask-") or any(
        re.fullmatch(r"choice-\d+", option["optionId"]) for option in options
    )


def counts_in(holder: Json) -> Json:
    """The token counts of a result or an update, from the first place that has any."""
    meta = holder.get("_meta") or {}
    for place in (holder.get("usage"), meta.get("usage"), meta, holder):
        counts = {_snake(key): count for key, count in (place or {}).items()}
        if counts.get("input_tokens") is not None and counts.get("output_tokens") is not None:
            return {"cost_usd_ticks": meta.get("costUsdTicks")} | counts
    return {}


def counts_in_status(status: Json) -> Json:
    """Reasonix's own form."""
    turn = status["usage"]["turn"]
    names = {
        "promptTokens": "inputTokens",
        "completionTokens": "outputTokens",
        "cacheHitTokens": "cachedReadTokens",
    }
    return counts_in({names.get(name, name): count for name, count in turn.items()})


def cache_writes(counts: Json) -> int:
    return counts.get("cached_write_tokens") or counts.get("cache_write_tokens") or 0


def usage(counts: Json) -> Usage:
    if not counts:
        return Usage()
    sent, output, cost = counts["input_tokens"], counts["output_tokens"], counts["cost_usd_ticks"]
    cached = counts.get("cached_read_tokens", counts.get("cache_read_tokens"))
    thought, total = counts.get("thought_tokens") or 0, counts.get("total_tokens")
    # Agents differ on whether the input holds the cached tokens, and the output the thoughts.
    if total in (sent + output, sent + output + thought):
        return Usage(max(sent - (cached or 0), 0), cached, total - sent, cost)
    fresh = sent + cache_writes(counts)
    has_thoughts_apart = total == fresh + (cached or 0) + output + thought
    return Usage(fresh, cached, output + thought * has_thoughts_apart, cost)


def model_that_worked(result: Json) -> str | None:
    """Gemini names its models, which matters when it chooses them itself. The busiest stands for all."""
    match result:
        case {"_meta": {"quota": {"model_usage": [_, *_] as models}}}:
            return str(max(models, key=lambda model: sum(model["token_count"].values()))["model"])
    return None
