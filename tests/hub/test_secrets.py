import pytest

from quarterdeck.hub.core.vault import Vault
from quarterdeck.model.errors import Invalid

KEY = "made-up-key-0123456789"


async def test_an_agent_cannot_post_its_secrets(board):
    await board.update_agent(name="bot", env={"API_KEY": KEY, "DEBUG": "1"})
    start = await board.start()
    said = await board.say(f"1: {KEY}", token=start.token)
    filed = await board.create_issue(title=KEY, body=KEY, token=start.token)
    assert (said["body"], filed["title"], filed["body"]) == ("1: [API_KEY]", "[API_KEY]", "[API_KEY]")


async def test_a_lost_key_fails_only_that_agents_runs_until_they_are_set_again(board, tmp_path, monkeypatch):
    await board.update_agent(name="bot", env={"API_KEY": KEY})
    monkeypatch.setattr(board.store, "_vault", Vault(tmp_path / "another.key"))
    await board.update_agent(name="bot", model="large")
    await board.create_issue(title="x", assignee="bot")
    assert (await board.start("pal")).issue.key == "APP-2"
    assert "another key" in (await board.run())["message"]
    await board.update_agent(name="bot", env={"API_KEY": KEY})
    assert (await board.start()).secrets.env == {"API_KEY": KEY}


def test_hubs_share_a_key_through_a_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("QD_SECRET_KEY", "k" * 32)
    sealed = Vault(tmp_path / "one").seal("bot", b"plain")
    assert [Vault(tmp_path / "two").open(owner, sealed) for owner in ("bot", "pal")] == [b"plain", None]
    assert list(tmp_path.iterdir()) == []
    monkeypatch.setenv("QD_SECRET_KEY", "short")
    with pytest.raises(Invalid, match="32 random"):
        Vault(tmp_path / "one")
