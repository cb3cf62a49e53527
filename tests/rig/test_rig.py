import asyncio
import os
import shutil
import subprocess

import psycopg
import pytest

from tests.rig import machine as machines
from tests.rig.agents import REAL_CLIS


def test_no_agent_cli_and_no_setting_of_the_real_machine_is_in_reach(machine):
    assert [cli for cli in REAL_CLIS if shutil.which(cli)] == []
    inherited = {name for name in os.environ if not name.startswith(("PYTEST_", "QD_TEST_"))}
    assert inherited == set(machine.env)
    assert machine.run("git", "config", "user.name") == "Test User\n"


def test_a_real_cli_is_refused_where_it_could_reach_a_network(machine, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(machines, "has_only_loopback", lambda: False)
    with pytest.raises(RuntimeError, match="only without a network"):
        machine.install("claude", None)


def test_a_leftover_process_is_named_and_ended(machine):
    with subprocess.Popen(["sleep", "60"]) as process:
        assert machine.kill_leftovers() == ["sleep 60"]
    assert process.returncode == -9


def test_each_database_is_new(postgres, postgres_url):
    with psycopg.connect(postgres_url) as connection:
        connection.execute("CREATE TABLE only_here (id int)")
    with postgres.database() as url, psycopg.connect(url) as connection:
        assert connection.execute("SELECT to_regclass('only_here')").fetchone() == (None,)


def test_the_browser_loads_a_local_page(browser, model_server):
    page = browser.new_page()
    page.goto(f"{model_server.url}/v1/models")
    assert "fake-model" in page.content()
    assert model_server.requests[0]["path"] == "/v1/models"


async def test_async_tests_still_run_after_a_browser_test():
    assert await asyncio.to_thread(sum, [1, 2]) == 3
