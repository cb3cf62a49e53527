"""The demo's repository, its issues, and what the scripted agent does about each. All of it is made up."""

from typing import NamedTuple

FILES = {
    "README.md": "# Tide tables\n\nA made-up project for the demo.\n\n    python3 tides.py Saltmarsh\n",
    ".gitignore": "__pycache__/\n",
    "tides.py": '''\
"""Prints the day's high tides for a made-up harbour."""

import sys

HIGH_TIDES = {
    "Saltmarsh": [("06:12", 4.1), ("18:37", 4.3)],
    "Gullhaven": [("05:48", 3.2), ("18:10", 3.4)],
}


def high_tides(harbour):
    return HIGH_TIDES[harbour]


def describe(time, metres):
    return f"{time}  {metres:.1f} m"


if __name__ == "__main__":
    for tide in high_tides(sys.argv[1]):
        print(describe(*tide))
''',
    "test_tides.py": """\
import unittest

import tides


class Tides(unittest.TestCase):
    def test_two_high_tides_a_day(self):
        self.assertEqual(len(tides.high_tides("Saltmarsh")), 2)
""",
}


class Edit(NamedTuple):
    file: str
    old: str
    new: str


class Story(NamedTuple):
    title: str
    body: str
    priority: str
    label: str
    plan: str
    edits: tuple[Edit, ...]
    result: str
    question: str | None = None
    """Asked before any work is done."""


_LAST_TEST = '        self.assertEqual(len(tides.high_tides("Saltmarsh")), 2)\n'

STORIES = (
    Story(
        "Accept harbour names in any case",
        "`python3 tides.py saltmarsh` ends in a `KeyError`. It should find **Saltmarsh**.",
        "high",
        "bug",
        "The lookup uses the name exactly as typed. I will normalise it and add a test.",
        (
            Edit("tides.py", "HIGH_TIDES[harbour]", "HIGH_TIDES[harbour.strip().title()]"),
            Edit(
                "test_tides.py",
                _LAST_TEST,
                _LAST_TEST + "\n    def test_names_in_any_case(self):\n"
                '        self.assertEqual(tides.high_tides("saltmarsh"), tides.high_tides("Saltmarsh"))\n',
            ),
        ),
        "`high_tides` now ignores case and stray spaces, and a new test covers it.",
    ),
    Story(
        "Show heights in feet too",
        "Some skippers read their charts in feet.",
        "medium",
        "feature",
        "I will put feet beside the metres in `describe`.",
        (Edit("tides.py", '{metres:.1f} m"', '{metres:.1f} m ({metres * 3.281:.1f} ft)"'),),
        "Each line now shows both units, as in `06:12  4.1 m (13.5 ft)`.",
        "Should feet stand beside the metres, or replace them? (Any answer lets the script go on.)",
    ),
    Story(
        "Add the harbour of Kelp Point",
        "High tides there are at 07:02 (2.8 m) and 19:25 (2.9 m).\n\nAssign this to **demo** to watch a run.",
        "low",
        "data",
        "This is one more row in the table of tides.",
        (Edit("tides.py", "3.4)],\n", '3.4)],\n    "Kelp Point": [("07:02", 2.8), ("19:25", 2.9)],\n'),),
        "Kelp Point is in the table, with both of its high tides.",
    ),
    Story(
        "Say in the README how to run the tests",
        "Assign this to **demo**, then comment to see a follow-up on the same branch.",
        "none",
        "docs",
        "The README shows how to run the program, but not its tests.",
        (Edit("README.md", "Saltmarsh\n", "Saltmarsh\n\nRun the tests with:\n\n    python3 -m unittest\n"),),
        "The README now gives the test command.",
    ),
)
