import pytest
from playwright.sync_api import expect

from tests.web.pages import button, comment, expect_status, show_changes

pytestmark = pytest.mark.slow

EVERY_KIND = r"""
git mv old.txt 'new name.txt'
chmod +x run.sh
rm gone.txt
printf '\0\1\2' > logo.bin
ln -s README.md link
echo 안녕 > '한글 "q".txt'
echo '<b>bold</b>' > '<img src=x onerror=alert(1)>'
echo x > "$(printf 'two\nlines')"
"""


def test_every_kind_of_change_is_named_and_hostile_names_stay_text(app, machine):
    for name in ("old.txt", "run.sh", "gone.txt"):
        (app.folder / name).write_text(f"This is {name}\n")
    app.git("add", ".")
    app.git("commit", "-m", "Add files")
    (machine.tmp / "change.sh").write_text(EVERY_KIND)
    page = app.open_issue(f"[[sh sh {machine.tmp}/change.sh]]", assignee="ada")
    changes = show_changes(page)
    expect(changes.get_by_role("button")).to_contain_text(
        [
            "<img src=x onerror=alert(1)> new",
            "gone.txt deleted",
            "link new, symbolic link",
            "logo.bin new, binary",
            "new name.txt renamed from old.txt",
            "run.sh mode 100644 → 100755",
            "two<U+000A>lines new",
            '한글 "q".txt new',
        ]
    )
    expect(changes).to_contain_text("<b>bold</b>")
    expect(changes.locator("img, b")).to_have_count(0)
    button(page, "Fold all").click()
    expect(changes).not_to_contain_text("안녕")


def test_a_follow_up_refreshes_the_diff_and_a_large_file_starts_folded(app):
    page = app.open_issue("[[sh echo Second line >> README.md]]", assignee="ada")
    changes = show_changes(page)
    expect(changes.locator(".diff-line")).to_have_text(["11# Project", "2+Second line"])
    comment(page, "[[sh seq -f 'row %g' 50000 > rows.txt]]")
    large = changes.get_by_role("button", name="rows.txt")
    expect(large).to_contain_text("+50,000")
    expect(large).to_have_attribute("aria-expanded", "false")
    large.click()
    expect(changes.get_by_text("row 1", exact=True)).to_be_visible()
    page.mouse.wheel(0, 2_000_000)
    expect(changes.get_by_text("row 50000")).to_be_visible()
    assert changes.locator(".diff-line").count() < 100


def test_a_branch_that_builds_on_uncommitted_work_says_so(app):
    (app.folder / "draft.txt").write_text("Mine\n")
    page = app.open_issue("[[sh echo Theirs >> draft.txt]]", assignee="ada")
    expect_status(page, "In review")
    expect(page.get_by_role("status").filter(has_text="have not committed")).to_contain_text("draft.txt")
    expect(show_changes(page).locator("[data-type=added]")).to_have_text(["2+Theirs"])
