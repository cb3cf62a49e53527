from base64 import b64decode

from playwright.sync_api import expect

PIXEL = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
SCRIPTED_SVG = b"<svg xmlns='http://www.w3.org/2000/svg' onload='localStorage.ran = 1'/>"


def test_an_attached_image_shows_and_another_file_only_downloads(app, tmp_path):
    (tmp_path / "shot.gif").write_bytes(PIXEL)
    (tmp_path / "로고.svg").write_bytes(SCRIPTED_SVG)
    key = app.file_issue()
    app.qd(
        "issue", "comment", key, app.qd("issue", "attach", key, tmp_path / "shot.gif", tmp_path / "로고.svg")
    )
    page = app.open(f"/issues/{key}")
    expect(page.get_by_role("img", name="shot.gif")).to_have_js_property("naturalWidth", 1)
    with page.expect_download() as download:
        page.get_by_role("link", name="로고.svg").click()
    assert download.value.path().read_bytes() == SCRIPTED_SVG
    assert page.evaluate("localStorage.ran") is None
