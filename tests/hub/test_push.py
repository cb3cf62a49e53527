"""Web Push, against a stand-in service on loopback."""

import asyncio
import time

import pytest

from quarterdeck.hub.inbox import notifier
from quarterdeck.hub.inbox.subscriptions import service_of, subscriptions
from quarterdeck.model.errors import Invalid
from tests.hub.server import on_sqlite, serving
from tests.rig.push_service import running_push_service


@pytest.fixture
def service(machine, monkeypatch):
    for name in ("GATHER_SECONDS", "REST_SECONDS", "RETRY_SECONDS"):
        monkeypatch.setattr(notifier, name, 0.02)
    with running_push_service() as service:
        monkeypatch.setenv("QD_PUSH_SERVICES", service.url)
        yield service


async def add_phone(server):
    """Gives the token of grace's browser."""
    await server.call("add_project", location="/code/app")
    joining = {"code": (await server.call("create_invitation"))["code"], "name": "grace"}
    return next(iter((await server.http.post("/api/join", json=joining)).cookies.values()))


async def mention(server, title):
    await server.call("create_issue", title=title, body="@grace " + "\x01" * 5000)


async def received(service, number):
    async with asyncio.timeout(10):
        while len(service.received) < number:
            await asyncio.sleep(0.01)
    return [one["message"]["title"] for one in service.received]


async def test_a_device_that_asked_gets_an_encrypted_and_signed_message(service, server, store):
    phone = await add_phone(server)
    await mention(server, "Before it asked")
    await server.call("subscribe_push", token=phone, labels={"mention": "멘션"}, **service.subscription)
    await mention(server, "한" * 300)
    assert await received(service, 1) == ["한" * 120]
    (push,) = service.received
    assert push["message"].items() >= {"label": "멘션", "issue": "APP-2", "more": 0}.items()
    assert await server.call("show_push", token=phone) == {"public_key": push["signer"], "subscribed": True}
    assert (push["claims"]["aud"], push["headers"]["Content-Encoding"]) == (service.url, "aes128gcm")
    assert time.time() < push["claims"]["exp"] < time.time() + 24 * 3600
    assert int(push["headers"]["TTL"]) > 0
    assert push["size"] <= 4096

    await server.call("revoke_device", id=(await server.call("list_devices"))[0]["id"])
    assert await store.read(lambda at: at.connection.execute(subscriptions.select()).all()) == []


@on_sqlite
async def test_a_busy_service_is_tried_again_a_redirect_is_not_followed_and_a_dead_one_is_dropped(
    service, server
):
    phone = await add_phone(server)
    await server.call("subscribe_push", token=phone, **service.subscription)
    service.statuses += [503, 429, 201, 307, 410]
    for title, tries in (("Retried", 3), ("Redirected", 4), ("Dead", 5)):
        await mention(server, title)
        await received(service, tries)
    async with asyncio.timeout(10):
        while (await server.call("show_push", token=phone))["subscribed"]:
            await asyncio.sleep(0.01)
    assert await received(service, 5) == ["Retried"] * 3 + ["Redirected", "Dead"]
    assert {push["path"] for push in service.received} == {"/push/abc:123"}


@on_sqlite
async def test_a_burst_is_one_message_even_over_a_restart(service, database, tmp_path, monkeypatch):
    monkeypatch.setattr(notifier, "GATHER_SECONDS", 600)
    async with serving(database, tmp_path) as server:
        phone = await add_phone(server)
        await server.call("subscribe_push", token=phone, **service.subscription)
        for title in ("First", "Second", "Third", "Read at the desk"):
            await mention(server, title)
        newest = (await server.call("list_inbox", token=phone))[0]
        await server.call("mark_inbox", token=phone, ids=[newest["id"]], read=True)
    monkeypatch.setattr(notifier, "GATHER_SECONDS", 0)
    async with serving(database, tmp_path):
        assert await received(service, 1) == ["Third"]
    assert service.received[0]["message"]["more"] == 2


def test_only_known_push_services_count():
    """Nothing is sent here."""
    for host in ("fcm.googleapis.com", "updates.push.services.mozilla.com", "web.push.apple.com"):
        assert service_of(f"https://{host}/send/a:b-c_d") == f"https://{host}"
    assert service_of("https://wns2-db5p.notify.windows.com/w/?token=a%2bb%3d")
    others = (
        "http://fcm.googleapis.com/a",
        "https://fcm.googleapis.com:8443/a",
        "https://fcm.googleapis.com.example.test/a",
        "https://fcm.googleapis.com@example.test/a",
        "https://example.test\\@fcm.googleapis.com/a",
        "https://example.test/.push.apple.com/a",
        "https://fcm.googleapis.com/a\n",
        "https://localhost/a",
        "",
    )
    assert [endpoint for endpoint in others if service_of(endpoint)] == []


@on_sqlite
async def test_a_subscription_that_cannot_work_is_refused(service, board, monkeypatch):
    phone = await board.add_person()
    with pytest.raises(Invalid, match="Only a signed-in browser"):
        await board.subscribe_push(**service.subscription)
    for wrong in ({"p256dh": "B" * 87}, {"auth": "short"}, {"auth": "한"}):
        with pytest.raises(Invalid, match="keys are not"):
            await board.subscribe_push(token=phone, **service.subscription | wrong)
    monkeypatch.delenv("QD_PUSH_SERVICES")
    with pytest.raises(Invalid, match="does not know the push service"):
        await board.subscribe_push(token=phone, **service.subscription)
    assert await board.rows(subscriptions) == []
