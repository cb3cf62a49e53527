"""qd status, qd open"""

import os

import click

from quarterdeck.cli.arguments import issue_keys
from quarterdeck.cli.output import Json, count, json_option, print_json, report, say
from quarterdeck.client.home import local_process
from quarterdeck.client.hub import Hub


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the hub answers, and which runners it has."""
    hub = Hub()
    runners = hub.call("list_runners")
    local_hub, local_runner = local_process("hub"), local_process("runner")
    pid = local_hub["pid"] if local_hub and local_hub["url"] == hub.url else None
    for runner in runners:
        if local_runner and local_runner["name"] == runner["name"]:
            runner["pid"] = local_runner["pid"]
    sharing = {} if "QD_ISSUE" in os.environ else hub.call("show_sharing")  # a run may not ask
    share = sharing.get("share") and {**sharing["share"], "problem": sharing["problem"]}
    if as_json:
        print_json({"url": hub.url, "hub": {"pid": pid}, "runners": runners, "share": share})
        return
    say(f"Hub     {hub.url}" + (f", process {pid}" if pid else ""))
    if share:
        say(f"Shared  {describe_share(share)}")
        if share["problem"]:
            say(f"        It does not work: {share['problem']}", fg="red")
    for runner in runners:
        installed = ", ".join(provider["id"] for provider in runner["providers"] if provider["installed"])
        process = f", process {runner['pid']}" if "pid" in runner else ""
        state = f"online{process}, {count(runner['slots'], 'slot')}" if runner["online"] else "offline"
        if runner["online"] and (room := runner["room"]):
            state += f" ({room['agents']} usable, for lack of {room['lacks']})"
        if runner["online"]:
            state += f", {runner['sandbox'] or 'no'} sandbox"
        say(f"Runner  {runner['name']}: {state}; CLIs: {installed or 'none'}")
    if not any(runner["online"] for runner in runners):
        say("No runner is online, so runs wait. Start one with `qd runner`.", fg="yellow")


def describe_share(share: Json) -> str:
    address = f"[{share['listen']}]" if ":" in share["listen"] else share["listen"]
    way = {
        "tailscale": "through tailscale serve, which forwards to http://",
        "proxy": "behind your proxy, which must forward to http://",
        "certificate": "with your certificate, listening on ",
    }[share["way"]]
    return f"{share['url']}, {way}{address}:{share['port']}"


@click.command("open")
@click.argument("key", required=False, shell_complete=issue_keys)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@json_option
def open_(key: str | None, no_browser: bool, as_json: bool) -> None:
    """Open the board, or an issue, in a browser that is signed in."""
    hub = Hub()
    link = sign_in_link(hub, f"/issues/{hub.call('show_issue', key=key)['key']}" if key else "/")
    report(as_json, {"url": link}, link)
    if not (no_browser or as_json):
        open_browser(link)


def sign_in_link(hub: Hub, path: str = "/") -> str:
    code = hub.call("create_sign_in_code")["code"]
    return f"{hub.url}{path}#sign-in={code}"


def open_browser(link: str) -> None:
    """In a process of its own, so that a text browser cannot take over this terminal."""
    import subprocess
    import sys

    null = subprocess.DEVNULL
    argv = [sys.executable, "-I", "-c", "import webbrowser; webbrowser.open(input())"]
    opener = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=null, stderr=null, start_new_session=True)
    assert opener.stdin
    with opener.stdin as pipe:
        pipe.write(link.encode())
