"""What an agent is told. All of it goes into prompts; nothing is written into the repository."""

import hashlib
from collections.abc import Iterable
from textwrap import shorten

from quarterdeck.model.files import FILES_PATH
from quarterdeck.model.link import Start
from quarterdeck.model.records import Attachment, Comment, Issue, PropertyValue, Request

THREAD_CHARACTERS = 250_000

RULES = """\
You are {agent}, a member of a crew on the Quarterdeck board, working on issue {key} of {project}.

How this works:
- The current folder is your own checkout. Work only in it.
- Commit as you go, on the branch that is checked out. What you leave uncommitted is committed for you, and
  all of it reaches a person as a branch to review. Do not push, switch branches or rewrite earlier commits.
- A commit named "The user's uncommitted work", if there is one, is theirs. Build on it and leave it as it is.
- Nobody is watching your terminal. Your last message is posted on the issue, so end by saying what you did,
  how you checked it and what is left.
- The board is open to you through the `quarterdeck` MCP tools, or the same through `qd` in your shell:
  - read: `show_issue`, `list_issues`, or `qd issue show {key}`
  - post progress on longer work: `add_comment`, or `qd issue comment {key} TEXT`
  - ask a person what you cannot decide: `ask_person`, or `qd issue ask TEXT`; then end your turn
  - file separate work as a sub-issue: `create_issue`, or `qd issue create TITLE --body TEXT`
  - show a screenshot or another file that does not belong on the branch: `qd issue attach {key} FILE`
- Writing @name of another agent starts a run of theirs, so do that only to hand them work."""

MODE_RULES = {
    "auto": """
- You may be in a sandbox, with a HOME of your own and $TMPDIR in place of /tmp. If it denies you something
  that you need, ask a person to grant it; do not work around it.""",
    "read_only": "\n- You may only read. Change no file; your last message is your result.",
}
BLOCKER_STATES = {"done": "done", "cancelled": "cancelled, so its work may be missing"}
SESSION_LOST = (
    "You worked on this issue before, in a session that {} be resumed. Its reasoning and tool results are "
    "lost to you. The files that it wrote are in the checkout, and what it reported is in the thread below. "
    "Look at those before you redo anything."
)


def issue_digest(issue: Issue) -> str:
    return hashlib.sha256(_issue(issue).encode()).hexdigest()[:16]


def first_prompt(start: Start, thread: Iterable[Comment], situation: list[str]) -> str:
    """For a new session, which knows nothing."""
    sections = [RULES.format(agent=start.agent.name, key=start.issue.key, project=start.project.name)]
    if start.project.check:
        sections[0] += f"\n- The project's check is `{start.project.check}`. Run it before you finish."
    sections[0] += MODE_RULES.get(start.agent.mode, "")
    if start.agent.instructions:
        sections.append(f"# Your standing instructions\n\n{start.agent.instructions}")
    if start.issue.branch:
        situation = ["Earlier work on this issue is in the checkout; `git log` shows it.", *situation]
    sections += [*_situation(situation), _issue(start.issue)]
    if comments := _comments(start, thread):
        sections.append(f"# The thread so far\n\n{comments}")
    return "\n\n".join(sections)


def next_prompt(
    start: Start, unheard: Iterable[Comment], situation: list[str], *, issue_changed: bool
) -> str:
    """For a session that has had its brief: only what is new to it."""
    sections = _situation(situation)
    if issue_changed:
        sections += ["The issue was edited. It now reads:", _issue(start.issue)]
    go_on = f"Go on with {start.issue.key} from where you left off, or say so if it is complete."
    return "\n\n".join([*sections, news(start, unheard) or go_on])


def news(start: Start, unheard: Iterable[Comment]) -> str:
    comments = _comments(start, (comment for comment in unheard if comment.author != start.agent.name))
    return comments and f"# New on {start.issue.key}\n\n{comments}"


def verdicts(requests: Iterable[Request]) -> list[str]:
    return [
        f"{request.by} has {'allowed' if request.allowed else 'refused'} what you asked for before you were "
        f"stopped ({request.tool}: {request.summary})."
        + (" Make the same call again." if request.allowed else "")
        for request in requests
    ]


def blockers(start: Start) -> list[str]:
    lines = [
        f"- {blocker.key}, {blocker.title}: {BLOCKER_STATES.get(blocker.status, 'NOT done yet')}."
        + (f" Its branch is {blocker.branch}, which may not be merged." if blocker.branch else "")
        for blocker in start.blockers
    ]
    return (
        ["\n".join(["This issue builds on others. Check that what you need of them is here.", *lines])]
        if lines
        else []
    )


def attachments(places: list[tuple[Attachment, str]]) -> list[str]:
    lines = [
        f"- {place} ({file.size:,} bytes, from {file.author}, linked as {FILES_PATH}/{file.digest[:12]}...)"
        for file, place in places
    ]
    return (
        [
            "# Attachments\n\nThese are outside the checkout. If a file tool refuses one, use the shell.",
            "\n".join(lines),
        ]
        if lines
        else []
    )


def conflict_notice(paths: list[str]) -> str:
    listed = "\n".join(f"- {path}" for path in paths[:200])
    return (
        "The user's code has changed in ways that conflict with this issue's earlier work. Resolve the "
        "conflict first, keeping what both sides meant, and commit. Between conflict markers, the upper part "
        f"is the user's and the lower is the issue's. These files are affected:\n{listed}"
    )


def _situation(remarks: list[str]) -> list[str]:
    return ["# Before you start", *remarks] if remarks else []


def _issue(issue: Issue) -> str:
    facts = [f"Filed by {issue.creator}."]
    facts += [f"Priority: {issue.priority}."] if issue.priority != "none" else []
    facts += [f"Labels: {', '.join(issue.labels)}."] if issue.labels else []
    facts += [f"Part of {issue.parent}."] if issue.parent else []
    facts += [f"Due: {issue.due}."] if issue.due else []
    facts += [f"{name}: {_spelt(value)}." for name, value in issue.properties.items()]
    return f"# {issue.key}: {issue.title}\n\n{' '.join(facts)}\n\n{issue.body}".rstrip()


def _spelt(value: PropertyValue) -> str:
    return ", ".join(value) if isinstance(value, tuple) else "yes" if value is True else str(value)


def _comments(start: Start, thread: Iterable[Comment]) -> str:
    kept: list[str] = []
    room = THREAD_CHARACTERS
    shown = [comment for comment in thread if not comment.deleted]
    known = {comment.id: comment for comment in (*start.thread, *shown)}
    for comment in reversed(shown):
        if (room := room - len(comment.body)) < 0:
            kept.append("Earlier comments are left out here; `show_issue` has them all.")
            break
        about = [f"comment {comment.number}"]
        if earlier := known.get(comment.reply_to or ""):
            opening = shorten(earlier.body[:1000], 100, placeholder="...")
            about.append(f'a reply to comment {earlier.number}, by {earlier.author}: "{opening}"')
        about += ["resolved"] if comment.resolved_by else []
        kept.append(f"## {comment.author} wrote ({', '.join(about)})\n\n{comment.body}")
    return "\n\n".join(reversed(kept))
