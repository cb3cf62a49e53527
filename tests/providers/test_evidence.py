"""A row claims only what a test shows. Run as a module, this writes the table in docs/providers.md."""

import json
import re
from pathlib import Path

from quarterdeck.providers.catalog import EVIDENCE, load_catalog
from tests.providers.test_recordings import RECORDED
from tests.rig.agents import ALL_CLIS, REAL_CLIS, RIG

DOCS = Path(__file__).parents[2] / "docs" / "providers.md"
TABLE = re.compile(r"(?<=<!-- Written by scripts/provider-table\. -->\n\n)(\|.*\n)+")
CATALOG = load_catalog()


def table():
    lines = ["| ID | Name | Family | Evidence | Version | Can ask | Notes |", "|---" * 7 + "|"]
    for row in sorted(CATALOG.values(), key=lambda row: (list(EVIDENCE).index(row.verified), row.id)):
        evidence = EVIDENCE[row.verified] + (", in CI" if row.id in REAL_CLIS else "")
        cells = (f"`{row.id}`", row.name, row.family, evidence, row.version, row.asks and "yes", row.note)
        lines.append("|" + "".join(f" {cell} |" if cell else " |" for cell in cells))
    return "".join(f"{line}\n" for line in lines)


def claiming(evidence):
    return {id for id, row in CATALOG.items() if row.verified == evidence and row.argv}


def test_the_table_in_the_docs_is_current():
    assert TABLE.search(DOCS.read_text())[0] == table(), "Run scripts/provider-table."


def test_the_rows_run_for_real_are_those_of_the_conformance_suite():
    assert claiming("real") == set(ALL_CLIS)


def test_a_row_that_claims_a_recording_has_one_replayed():
    assert claiming("recording") <= set(RECORDED)


def test_a_real_row_names_the_package_and_version_that_are_pinned():
    pins = {}
    for folder in (RIG / "clis", RIG / "more_clis"):
        pins |= json.loads((folder / "package.json").read_text())["dependencies"]
        for file in folder.glob("*/requirements.txt"):
            pins |= re.findall(r"^([\w-]+)==(\S+)", file.read_text(), re.MULTILINE)
    for id in ALL_CLIS:
        package = re.search(r"([@\w/-]+)(\[.*)?$", CATALOG[id].install)[1]
        assert pins[package] == CATALOG[id].version, id


def test_there_are_forty_providers_and_each_says_where_its_state_is():
    rows = [row for row in CATALOG.values() if row.argv]
    assert len({row.argv[0] for row in rows}) == len(rows) >= 40
    assert [row.id for row in rows if not row.state] == []
    for row in rows:
        assert all(file.startswith(tuple(f"{part}/" for part in row.state)) for file in row.login), row.id


if __name__ == "__main__":
    DOCS.write_text(TABLE.sub(lambda _: table(), DOCS.read_text()))
