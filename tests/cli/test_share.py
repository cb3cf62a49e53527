"""qd share, device and member. Tailscale is a stand-in."""

import json
from pathlib import Path

import httpx
import pytest
import segno

from tests.rig.crew import Crew, one_sentence

HOST = "desk.tail1234.ts.net"
OTHERS = {
    "TCP": {"443": {"HTTPS": True}},
    "Web": {f"{HOST}:443": {"Handlers": {"/": {"Proxy": "http://127.0.0.1:3000"}}}},
    "AllowFunnel": {f"{HOST}:8443": True},
    "Foreground": {"session": {"TCP": {"8444": {"HTTPS": True}}}},
}
CONNECTED = {"BackendState": "Running", "Self": {"DNSName": f"{HOST}."}, "CertDomains": [HOST]}


@pytest.fixture
def crew(machine):
    with Crew(machine, machine.repository()) as crew:
        yield crew


def dark_squares(lines):
    """Of a drawing in half blocks, without its border of four."""
    rows = [[int(mark not in light) for mark in line] for line in lines for light in ("█▀", "█▄")]
    return [row[4:-4] for row in rows[4 : len(rows[0]) - 4]]


def test_sharing_through_tailscale_leaves_its_other_settings_alone(crew, machine):
    file = machine.home / "tailscale.json"

    def tailnet(**changes):
        file.write_text(json.dumps({"status": CONNECTED, "serve": OTHERS, "calls": []} | changes))

    assert "qd share tailscale" in crew.run("share").stderr
    assert "not on PATH" in one_sentence(crew.run("share", "tailscale"))
    machine.link("tailscale", Path(__file__).parents[1] / "rig" / "tailscale.py")
    for trouble, words in (
        ({"status": CONNECTED | {"BackendState": "NeedsLogin"}}, "tailscale up"),
        ({"status": CONNECTED | {"CertDomains": None}}, "has no HTTPS"),
        ({"denied": True}, "Access denied"),
    ):
        tailnet(**trouble)
        assert words in one_sentence(crew.run("share", "tailscale", "--port=0"))
    assert crew.json("status")["share"] is None

    tailnet()
    shared = crew.json("share", "tailscale", "--port=0")
    assert crew.json("share", "tailscale")["url"] == shared["url"] == f"https://{HOST}:8445"
    target = json.loads(file.read_text())["serve"]["Web"][f"{HOST}:8445"]["Handlers"]["/"]["Proxy"]
    assert httpx.get(f"{target}/api/health", headers={"Host": f"{HOST}:8445"}).is_success
    assert f"Shared  {shared['url']}, through tailscale serve" in crew.qd("status")

    crew.qd("share", "off")
    state = json.loads(file.read_text())
    assert state["serve"] == OTHERS
    assert not {"funnel", "reset"} & {word for call in state["calls"] for word in call}
    with pytest.raises(httpx.ConnectError):
        httpx.get(target)


def test_the_qr_code_signs_a_device_in_and_an_invitation_adds_a_person(crew):
    done = crew.run("share", "proxy", "desk.example", "--port=0")
    heading, *drawing, link = done.stdout.splitlines()
    assert "can run any code on this machine" in done.stderr
    assert dark_squares(drawing) == [list(row) for row in segno.make_qr(link, error="L").matrix]

    def post(path, link, **fields):
        url = f"{heading.split()[-1]}/api/{path}"
        headers = {"Host": "desk.example", "User-Agent": "Android Firefox/150"}
        return httpx.post(url, json={"code": link.partition("=")[2], **fields}, headers=headers).status_code

    assert link.startswith("https://desk.example/#sign-in=")
    assert [post("sign_in", link), post("sign_in", link)] == [200, 401]
    assert "Firefox on Android" in crew.qd("device", "list")
    crew.qd("device", "revoke", crew.json("device", "list")[0]["id"])

    invited = crew.run("member", "invite")
    assert "can run any code on this machine" in invited.stderr
    assert post("join", invited.stdout.splitlines()[-1], name="grace") == 200
    assert post("sign_in", crew.json("member", "link", "grace")["link"]) == 200
    assert [device["member"] for device in crew.json("device", "list")] == ["grace", "grace"]
    crew.qd("member", "remove", "grace")
    assert (crew.json("device", "list"), len(crew.json("member", "list"))) == ([], 1)
