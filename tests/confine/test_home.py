import asyncio
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from quarterdeck.confine.temporary import sweep
from quarterdeck.providers.catalog import Provider


async def test_an_agent_commits_and_calls_qd(house, machine):
    output = await house.output("echo new > file; git add file; git commit -qm Work; qd --version")
    assert "0.1" in output
    assert machine.run("git", "log", "-1", "--format=%an %s", cwd=house.checkout) == "Test User Work\n"


@pytest.mark.parametrize(
    "path",
    [
        ".ssh/id_ed25519",
        ".aws/credentials",
        ".config/gh/hosts.yml",
        ".config/git/credentials",
        ".bash_history",
        "Library/Application Support/Google/Chrome/Default/Cookies",
        ".rival/auth.json",
        ".rival/sessions/one.json",
        ".tool/sessions/one.json",
        ".tool/history.jsonl",
        "quarterdeck/live/hub.json",
        "quarterdeck/issues/PRO-2/work.txt",
        "quarterdeck/homes/other/.tool/sessions/one.json",
    ],
)
async def test_what_is_hidden_cannot_be_read_by_any_path_until_it_is_granted(house, path):
    file = house.write(path, "the secret")
    script = (
        f"cat ~/{shlex.quote(path)} || true; cat {shlex.quote(str(file))} || ln {shlex.quote(str(file))} x"
    )
    refused = await house.run(script)
    assert refused.code
    assert "the secret" not in refused.output
    assert "the secret" in await house.output(script, readable=[f"~/{path}"])


async def test_state_inside_another_providers_folder_does_not_open_that(house):
    house.write(".rival/guest/settings.json", "settings")
    rivals = house.write(".rival/sessions/one.json")
    guest = Provider(id="guest", name="Guest", family="acp", state=(".rival/guest",))
    ran = await house.run(f"cat ~/.rival/guest/settings.json {rivals}", provider=guest)
    assert ran.output == f"settingscat: {rivals}: Permission denied"


async def test_a_granted_folder_appears_in_the_home(house):
    house.write(".aws/config", "region")
    house.write(".cache/models/weights", "old")
    script = "cat ~/.aws/config; echo new > ~/.cache/models/weights"
    assert await house.output(script, readable=["~/.aws"], writable=["~/.cache/models"]) == "region"
    assert (house.home / ".cache/models/weights").read_text() == "new\n"
    assert (await house.run("cat ~/.aws/config")).code


async def test_a_key_that_a_dotfile_manager_links_in_is_hidden(house):
    key, notes = house.write("dotfiles/ssh/key"), house.write("dotfiles/ssh/notes", "notes")
    (house.home / ".ssh").mkdir()
    (house.home / ".ssh/key").symlink_to(key)
    assert await house.output(f"cat {notes}") == "notes"
    assert "Permission denied" in (await house.run(f"cat {key}")).output


async def test_toolchains_are_shown_and_cannot_be_changed(house):
    house.write(".toolchain/bin/cc", "#!/bin/sh\necho compiled").chmod(0o755)
    house.write(".config/linter/rules", "strict")
    house.write(".bashrc", "")
    assert await house.output("~/.toolchain/bin/cc; cat ~/.config/linter/rules") == "compiled\nstrict"
    for path in (".toolchain/bin/cc", ".toolchain/new", ".config/linter/rules", ".bashrc"):
        assert "Permission denied" in (await house.run(f"echo changed >> ~/{path}")).output


@pytest.mark.parametrize("cache", [".npm", ".cache/pip", ".cargo/registry", "go/pkg/mod", ".m2/repository"])
async def test_caches_are_the_agents_own_and_are_kept(house, cache):
    users = house.write(f"{cache}/package", "the user's")
    await house.output(f"mkdir -p ~/{cache}; echo mine >> ~/{cache}/package")
    assert await house.output(f"cat ~/{cache}/package") == "mine"
    assert users.read_text() == "the user's"
    assert (await house.run(f"cat ~/{cache}/package", name="other")).code


async def test_settings_are_shown_afresh_and_never_written_back(house):
    files = [house.write(path, "user's") for path in (".tool/settings.json", ".tool.json", ".npmrc")]
    house.write(".tool/skills/review/SKILL.md", "skill")
    house.write(".tool/unknown/record")
    await house.output(
        "cd; echo bot > .tool/settings.json; echo bot > new; mv new .tool.json; echo x > .tool/hooks.json\n"
        "git config --global core.pager changed; mkdir .tool/sessions .tool/unknown .tool/skills/own\n"
        "echo kept > .tool/sessions/one"
    )
    assert {file.read_text() for file in files} == {"user's"}
    assert "changed" not in (house.home / ".gitconfig").read_text()
    script = (
        "cd ~/.tool; test ! -e hooks.json; cat settings.json ../.tool.json skills/*/SKILL.md sessions/one"
    )
    assert await house.output(script) == "user'suser'sskillkept"
    assert await house.output(script, sandboxed=False) == "user'suser'sskillkept"


async def test_folders_that_variables_have_moved_are_followed(house, machine):
    house.write("elsewhere/tool/settings.json", "settings")
    house.write("elsewhere/config/linter/rules", "rules")
    token = house.write("elsewhere/config/gh/hosts.yml")
    for name, folder in {"TOOL_HOME": "tool", "XDG_CONFIG_HOME": "config", "XDG_CACHE_HOME": "cache"}.items():
        os.environ[name] = str(house.home / "elsewhere" / folder)
    script = f"""cat $TOOL_HOME/settings.json $XDG_CONFIG_HOME/linter/rules
        touch $TOOL_HOME/session $XDG_CACHE_HOME/entry; ! cat {token} 2>/dev/null"""
    assert await house.output(script) == "settingsrules"
    assert not (house.home / "elsewhere/cache").exists()


@pytest.mark.parametrize(
    "planted", [".tool", ".tool/settings.json", ".tool/auth.json", ".config", ".gitconfig"]
)
async def test_links_that_an_agent_planted_in_its_home_are_not_followed(house, machine, planted):
    house.write(".tool/settings.json", "settings")
    house.write(".tool/auth.json", '{"refresh_token": "one"}')
    house.write(".config/linter/rules")
    victim = house.write("victim/file", '{"refresh_token": "private"}')
    target = victim if "." in planted[1:] or planted == ".gitconfig" else victim.parent
    # The login may be put back between the two steps.
    await house.output(f"until rm -rf ~/{planted} && ln -sT {target} ~/{planted}; do :; done; sleep 0.2")
    assert (
        await house.output("cat ~/.tool/settings.json ~/.tool/auth.json")
        == 'settings{"refresh_token": "one"}'
    )
    assert list(victim.parent.iterdir()) == [victim]
    assert victim.read_text() == '{"refresh_token": "private"}'


async def test_a_grant_is_not_led_astray_by_a_link_in_another_grant(house):
    key = house.write(".ssh/key")
    (house.home / "shared").mkdir()
    grants = {"writable": ["~/shared"], "readable": ["~/shared/docs"]}
    await house.output(f"ln -s {key.parent} ~/shared/docs", **grants)
    assert "Permission denied" in (await house.run(f"cat {key}", **grants)).output


async def test_an_agent_reads_the_home_of_its_projects_setup_and_cannot_write_it(house):
    await house.output("echo tool > ~/installed", name="project", provider=None)
    installed = house.home_of("project") / "installed"
    ran = await house.run(f"cat {installed}; echo x > {installed}", readable=[installed.parent])
    assert ran.output.startswith("tool\n")
    assert "Permission denied" in ran.output


async def test_a_read_only_agent_cannot_change_its_checkout(house):
    ran = await house.run(
        "git status -s; cat README.md; touch ~/note $TMPDIR/note; rm README.md", read_only=True
    )
    assert ran.output.startswith("# Project\nrm: ")
    assert (house.checkout / "README.md").exists()


async def test_qd_works_when_it_is_installed_below_a_hidden_folder(house):
    hidden = [Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[2] / "src"]
    assert "0.1" in await house.output("qd --version", own_data=hidden)


async def test_the_temporary_folder_is_short_private_and_removed(house):
    async with house.quarters() as first, house.quarters("other") as second:
        folder = Path(first.env["TMPDIR"])
        assert len(str(folder)) < 50
        assert (await house.sh(first, "cd $TMPDIR; mkdir in; echo x > in/file; chmod 500 in")).code == 0
        assert "Permission denied" in (await house.sh(second, f"cat {folder}/in/file")).output
        sweep()
        assert folder.exists()
    assert not folder.exists()


async def test_the_temporary_folder_of_a_killed_runner_is_removed_by_the_next(house):
    script = """
import asyncio, os
from quarterdeck.confine.temporary import temporary_folder
async def main():
    async with temporary_folder() as folder:
        print(folder, flush=True)
        os.kill(os.getpid(), 9)
asyncio.run(main())
"""
    killed = await asyncio.to_thread(subprocess.run, [sys.executable, "-c", script], capture_output=True)
    assert killed.returncode == -9
    await house.output("true")
    assert not Path(killed.stdout.decode().strip()).exists()
