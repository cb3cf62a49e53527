"""The content of attachments, through the real server."""

import hashlib
import tracemalloc

import pytest

from quarterdeck.hub import files
from quarterdeck.hub.board import attachments
from tests.hub.harness import Board
from tests.hub.server import bearer

PNG = b"\x89PNG\r\n\x1a\n" + b"<script>alert(1)</script>"


@pytest.fixture
async def attach(server, served_board):
    await served_board.create_issue(title="x")

    async def attach(name, content):
        sent = await server.http.post("/api/files", content=content, headers=bearer(server.keys.owner))
        return await server.call("add_attachment", issue="APP-1", name=name, digest=sent.json()["digest"])

    return attach


async def fetch(server, attachment, headers=None):
    return await server.http.get(
        f"/api/files/{attachment['digest']}", headers=headers or bearer(server.keys.owner)
    )


async def test_only_raster_images_are_shown_and_nothing_can_run(server, attach):
    cases = {
        "page.html": (PNG, "image/png", "inline"),
        "fake.png": (b"<script>alert(1)</script>", "application/octet-stream", "attachment"),
        "logo.svg": (b"<svg onload='alert(1)'/>", "application/octet-stream", "attachment"),
        "empty": (b"", "application/octet-stream", "attachment"),
    }
    for name, (content, kind, disposition) in cases.items():
        attachment = await attach(name, content)
        assert attachment["digest"] == hashlib.sha256(content).hexdigest()
        reply = await fetch(server, attachment)
        assert (reply.content, reply.headers["content-type"]) == (content, kind)
        assert reply.headers["content-disposition"] == f'{disposition}; filename="{name}"'
        assert "sandbox" in reply.headers["content-security-policy"]
        assert reply.headers["x-content-type-options"] == "nosniff"

    odd = await attach('../a"\r\nSet-Cookie: 한\u202egpj.exe. ', b"odd")
    assert odd["name"] == ".._a___Set-Cookie_ 한_gpj.exe"
    assert "set-cookie" not in (await fetch(server, odd)).headers
    assert await attach(odd["name"], b"odd") == odd
    for name in ("..", " ", "한" * 86):
        assert (
            await server.post("add_attachment", issue="APP-1", name=name, digest=odd["digest"])
        ).status_code == 400


async def test_a_file_needs_a_token_or_the_cookie_of_our_own_page(server, attach, store):
    attachment = await attach("a.png", PNG)
    code = (await server.call("create_sign_in_code"))["code"]
    assert (
        await server.http.post("/api/sign_in", json={"code": code}, headers={"Origin": server.url})
    ).is_success
    for site, status in {
        "same-origin": 200,
        "none": 200,
        "same-site": 401,
        "cross-site": 401,
        "": 401,
    }.items():
        assert (await fetch(server, attachment, {"Sec-Fetch-Site": site})).status_code == status
    assert (
        await server.http.post("/api/files", content=b"x", headers={"Sec-Fetch-Site": "none"})
    ).status_code == 401
    assert (await fetch(server, attachment, bearer(server.keys.runner))).status_code == 403

    other = await (await Board.create(store)).furnish()
    await other.create_issue(title="x")
    assert (await fetch(server, attachment, bearer(other.owner))).status_code == 404
    taken = await server.post(
        "add_attachment", other.owner, issue="APP-1", name="a", digest=attachment["digest"]
    )
    assert taken.status_code == 404
    for digest in ("%00", "..%2Fkeys.json", "0" * 64):
        assert (await fetch(server, {"digest": digest})).status_code == 404


async def test_a_file_is_never_whole_in_memory_and_one_too_large_leaves_nothing(
    server, attach, tmp_path, monkeypatch
):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 32 << 20)
    owner = bearer(server.keys.owner)

    async def content(mebibytes):
        for _ in range(mebibytes * 4):
            yield bytes(1 << 18)

    await fetch(server, await attach("warm", b"up"))
    tracemalloc.start()
    try:
        attachment, size = await attach("big", content(32)), 0
        async with server.http.stream("GET", f"/api/files/{attachment['digest']}", headers=owner) as reply:
            async for piece in reply.aiter_bytes():
                size += len(piece)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (size, peak < 8 << 20) == (32 << 20, True)
    assert (await server.http.post("/api/files", content=content(33), headers=owner)).status_code == 413
    assert list((tmp_path / "files").glob("*.part")) == []


async def test_content_goes_with_its_last_attachment_or_after_a_day(
    server, attach, store, tmp_path, later, monkeypatch
):
    monkeypatch.setattr(attachments, "MAX_TOTAL_BYTES", 20)
    kept, twin, gone = await attach("a", b"same"), await attach("b", b"same"), await attach("c", b"other")
    for attachment in (twin, gone):
        await server.call("remove_attachment", attachment=attachment["id"])
    assert (await fetch(server, gone)).status_code == 404
    unattached, refused = [
        (await server.http.post("/api/files", content=bytes(size), headers=bearer(server.keys.owner))).json()
        for size in (16, 5)
    ]
    assert "attached to nothing" in refused["error"]

    for seconds, left in ((0, [kept, unattached]), (90_000, [kept])):
        later(seconds)
        await store.write(files.Files(store, tmp_path / "files").sweep)
        assert {path.name for path in tmp_path.glob("files/*/*")} == {file["digest"] for file in left}
