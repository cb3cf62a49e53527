"""Fixtures for all tests. docs/testing.md describes them."""

import os
import threading
from unittest import mock

import pytest

from tests.rig.browser import running_browser
from tests.rig.crew import Crew
from tests.rig.machine import Machine, registry_settings
from tests.rig.model_server import ModelServer
from tests.rig.postgres import running_postgres


def pytest_addoption(parser):
    parser.addoption(
        "--all-clis", action="store_true", help="Also run the agent CLIs of tests/rig/more_clis."
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all-clis"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("more_clis")])
        items[:] = [item for item in items if not item.get_closest_marker("more_clis")]
    for item in items:
        if {"browser", "postgres"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    if report.skipped and os.environ.get("QD_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def machine(tmp_path_factory):
    """Every test has one, and os.environ is its environment, so code that runs in-process is isolated too."""
    machine = Machine(tmp_path_factory.mktemp("machine"))
    kept = {name: value for name, value in os.environ.items() if name.startswith(("PYTEST_", "QD_TEST_"))}
    with mock.patch.dict(os.environ, kept | machine.env, clear=True):
        yield machine
    if leftovers := machine.kill_leftovers():
        pytest.fail(f"The test left processes running: {leftovers}")


@pytest.fixture
def registry_env(machine):
    """The machine's environment, plus what installers need to reach the package registries."""
    return machine.env | registry_settings()


@pytest.fixture
def model_server(machine):
    with ModelServer(log_path=machine.root / "model-requests.jsonl") as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture
def browser(machine):
    with running_browser(machine) as browser:
        yield browser


@pytest.fixture
def crew(machine):
    """Quarterdeck, up in a new repository with the key PRO, with the scripted agent as `bot`."""
    with Crew(machine, machine.repository()) as crew:
        crew.add_scripted_agent()
        yield crew
