"""Projects: a repository with its commands."""

import re
from itertools import count

import msgspec
import sqlalchemy as sa
from msgspec import UNSET, UnsetType

from quarterdeck.hub.accounts.confinement import Openings, check_openings
from quarterdeck.hub.board.tables import issues, projects
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, Nothing, at_most, choices, one_line, text
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import new_id
from quarterdeck.model.errors import Conflict, Invalid, NotFound
from quarterdeck.model.records import Project
from quarterdeck.model.time import now

MAX_FILE_PATTERNS = 100

_ANY_ISSUE = issues.select.where(issues.table.c.project == sa.bindparam("project")).limit(1)


def project_keyed(context: Context, key: str | None) -> Project:
    """Without a key: the only project."""
    if key and (project := projects.find(context, key=key.upper())):
        return project
    everyone = projects.all(context)
    keys = choices([project.key for project in everyone])
    if not everyone:
        raise NotFound("There is no project yet; add a repository with `qd project add PATH`.")
    if key:
        raise NotFound(f"There is no project {key!r}; choose one of: {keys}.")
    if len(everyone) > 1:
        raise Invalid(f"Say which project this is for; choose one of: {keys}.")
    return everyone[0]


@reads(Grant.READ, tool=True)
def list_projects(context: Context, args: Nothing) -> list[Project]:
    """The repositories that issues can be filed against."""
    return projects.all(context)


class ProjectSettings(Openings, frozen=True, kw_only=True):
    name: str | UnsetType = UNSET
    setup: str | UnsetType | None = UNSET
    check: str | UnsetType | None = UNSET
    proposed_setup: str | UnsetType | None = UNSET
    proposed_check: str | UnsetType | None = UNSET
    copy_files: tuple[str, ...] | UnsetType = UNSET


class AddProject(ProjectSettings, frozen=True):
    location: str
    key: Name | None = None


@writes(Grant.MANAGE)
def add_project(context: Context, args: AddProject) -> Project:
    """Adds a folder of the runner's machine, or a clone URL. Adding it again updates its settings."""
    _check_location(args.location)
    key = _valid_key(args.key) if args.key else None
    settings = args.given("location", "key")
    everyone = projects.all(context)
    taken = {project.key: project for project in everyone}
    if key in taken and taken[key].location != args.location:
        raise Conflict(f"The key {key} belongs to {taken[key].name} already; choose another.")
    same_place = [project for project in everyone if project.location == args.location]
    for project in same_place:
        if key in (None, project.key):
            return _configure(context, project, settings)
    for project in same_place:
        if not issues.query(context, _ANY_ISSUE, project=project.key):
            return _configure(context, project, {**settings, "key": key})

    name = _name_from(args.location)
    key = key or _free_key(name, set(taken))
    project = Project(id=new_id(), created_at=now(), key=key, name=name or key, location=args.location)
    return _configure(context, projects.add(context, project), settings)


class UpdateProject(ProjectSettings, frozen=True):
    key: Name
    location: str | UnsetType = UNSET


@writes(Grant.MANAGE)
def update_project(context: Context, args: UpdateProject) -> Project:
    """Changes the given settings. Setting a command, even to null, settles the proposal for it."""
    return _configure(context, project_keyed(context, args.key), args.given("key"))


class NameProject(Input, frozen=True):
    key: Name


@reads(Grant.READ)
def show_project(context: Context, args: NameProject) -> Project:
    """One project, with its commands."""
    return project_keyed(context, args.key)


@writes(Grant.MANAGE)
def remove_project(context: Context, args: NameProject) -> None:
    """Removes a project that has no issues. The repository is not touched."""
    project = project_keyed(context, args.key)
    if issues.query(context, _ANY_ISSUE, project=project.key):
        raise Conflict(f"{project.key} has issues, so it cannot be removed.")
    projects.remove(context, project)


def _configure(context: Context, project: Project, settings: dict[str, object]) -> Project:
    for command in ("setup", "check"):
        if command in settings or getattr(project, command):
            settings[f"proposed_{command}"] = None
    wanted = msgspec.structs.replace(project, **settings)
    for value in (wanted.setup, wanted.check, wanted.proposed_setup, wanted.proposed_check):
        text("command", value or "", 10_000)
    at_most(MAX_FILE_PATTERNS, "file patterns", wanted.copy_files)
    for pattern in wanted.copy_files:
        if re.search(r"^[/\\:]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)", one_line("file pattern", pattern, 500)):
            raise Invalid(f"{pattern!r} leads out of the project; list files relative to its folder.")
    _check_location(wanted.location)
    check_openings(wanted)
    return projects.change(context, project, **{**settings, "name": one_line("name", wanted.name, 100)})


def _check_location(location: str) -> None:
    if not re.match(r"/|\\\\|[A-Za-z]:[/\\]|\w[\w+.@-]*:[^:]", text("location", location, 4096)):
        raise Invalid("A project's location is an absolute path or a clone URL.")
    if re.match(r"[\w+.-]+://[^/:]*:[^/]+@", location):
        raise Invalid(
            "Everyone on the board can read this URL; leave its password to git's credential helper."
        )


def _name_from(location: str) -> str:
    folder = re.split(r"[/\\:]", location.rstrip("/\\").removesuffix(".git").rstrip("/\\"))[-1]
    return "".join(letter if letter.isprintable() else " " for letter in folder).strip()[:100]


def _valid_key(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]{0,9}", key):
        raise Invalid(f"{key!r} cannot be a key: use up to 10 letters and digits, starting with a letter.")
    return key.upper()


def _free_key(name: str, taken: set[str]) -> str:
    words = re.findall(r"[A-Z][A-Z0-9]*", name.upper()) or ["QD"]
    stem = "".join(word[0] for word in words)[:4] if len(words) > 1 else words[0]
    stem = stem if len(stem) <= 4 else stem[:3]
    return next(key for n in count(1) if (key := f"{stem}{n if n > 1 else ''}") not in taken)
