import os
import time

import pytest

from quarterdeck.confine.quarters import Tenant, quarters_for

GRANT = "; a person can allow it with `qd agent edit bot"


@pytest.mark.parametrize(
    ("script", "sentence"),
    [
        ("cat {0}/.ssh/key", "The sandbox hides {0}/.ssh/key{1} --may-read {0}/.ssh/key`."),
        ("cat ~/.ssh/key", "The sandbox hides {0}/.ssh/key{1} --may-read {0}/.ssh/key`."),
        (
            "touch ~/'my notes/new'",
            "The sandbox keeps {0}/my notes/new from being written{1} --may-write '{0}/my notes'`.",
        ),
        (
            'python3 -c \'open("{0}/.profile", "a")\'',
            "The sandbox keeps {0}/.profile from being written{1} --may-write {0}/.profile`.",
        ),
        (
            "echo x > {0}/.profile",
            "The sandbox keeps {0}/.profile from being written{1} --may-write {0}/.profile`.",
        ),
        (
            "python3 -c 'import os; os.environ[\"DEPLOY_TOKEN\"]'",
            "Quarterdeck withholds the variable DEPLOY_TOKEN{1} --pass-env DEPLOY_TOKEN`.",
        ),
        ("./README.md", None),
        ("/bin/sh -c $PWD/README.md", None),
        ("/bin/sh -c ./README.md", None),
        ("cat ~/.aws/credentials {0}/missing", None),
        ("echo 'git@host: Permission denied (publickey).'; false", None),
        ("echo 'GET /api/users: permission denied'; false", None),
    ],
)
async def test_a_denial_is_explained_and_an_ordinary_error_is_not(house, script, sentence):
    for path in (".ssh/key", "my notes/old", ".profile"):
        house.write(path)
    os.environ["DEPLOY_TOKEN"] = "made-up"
    async with house.quarters() as quarters:
        ran = await house.sh(quarters, script.format(house.home))
        assert ran.code
        assert quarters.explain(ran.output) == (sentence and sentence.format(house.home, GRANT))


async def test_a_projects_command_is_granted_more_through_the_project(house):
    async with quarters_for(Tenant(home=house.home_of(), checkout=house.checkout, project="PRO")) as quarters:
        ran = await house.sh(quarters, f"touch {house.home}/new")
        assert quarters.explain(ran.output).endswith(f"`qd project edit PRO --may-write {house.home}/new`.")


async def test_a_read_only_agent_is_told_so(house):
    async with house.quarters(read_only=True) as quarters:
        ran = await house.sh(quarters, "touch $PWD/new")
        assert quarters.explain(ran.output).endswith("because this agent is read-only.")


async def test_without_a_sandbox_it_gets_no_blame(house):
    async with house.quarters(sandboxed=False) as quarters:
        assert quarters.policy is None
        assert quarters.explain(f"cat: {house.write('.ssh/key')}: Permission denied") is None


@pytest.mark.parametrize(
    "piece", ["ok\n", "/a/b: Permission denied\n", "'/", "EACCES /a", "ENOENT \0 /\ud800 "]
)
async def test_long_output_is_cheap(house, piece):
    async with house.quarters() as quarters:
        started = time.process_time()
        assert quarters.explain(piece * (65536 // len(piece))) is None
        assert time.process_time() - started < 0.1
