"""A running Quarterdeck with a browser tab, and shortcuts for setting a scene."""

import json
from contextlib import contextmanager
from functools import cached_property
from typing import get_args

import psutil
from websockets.sync.client import connect

from quarterdeck.model.records import Status
from tests.rig.crew import Crew


class App(Crew):
    """Its project has the key APP."""

    def __init__(self, machine, page, *up_arguments):
        super().__init__(machine, machine.repository("app"), *up_arguments)
        self.page = page

    @cached_property
    def api(self):
        return self.http()

    def call(self, operation, /, **fields):
        response = self.api.post(f"/api/{operation}", json=fields)
        assert response.is_success, response.text
        return response.json()

    def file_issue(self, title="A task", **fields):
        return self.call("create_issue", title=title, **fields)["key"]

    def file_many(self, count):
        """Spread evenly over the columns. `count` is a multiple of 50."""
        statuses, headers = get_args(Status), {"Authorization": self.api.headers["Authorization"]}
        with connect(
            f"{self.url.replace('http', 'ws')}/api/socket", additional_headers=headers, proxy=None
        ) as socket:
            for first in range(0, count, 50):
                for number in range(first, first + 50):
                    issue = {
                        "title": f"Issue {number}",
                        "body": "Words. " * 30,
                        "status": statuses[number % 7],
                    }
                    socket.send(json.dumps({"id": number, "operation": "create_issue", "input": issue}))
                assert all("result" in json.loads(socket.recv()) for _ in range(50))

    def link_to(self, path):
        return f"{self.url}{path}#sign-in={self.call('create_sign_in_code')['code']}"

    def second_member(self, browser, name="grace", **options):
        """A tab in a browser of its own, signed in as a new member. It is blank until you `goto`."""
        page = browser.new_page(**options)
        joining = {"code": self.call("create_invitation")["code"], "name": name}
        assert page.request.post(f"{self.url}/api/join", data=joining).ok
        return page

    def open(self, path):
        self.page.goto(self.link_to(path))
        return self.page

    def open_issue(self, body, **fields):
        return self.open(f"/issues/{self.file_issue(body=body, **fields)}")

    @contextmanager
    def without(self, part):
        """Kills the "hub" or the "runner", and keeps `qd up` from restarting it until the block ends."""
        status = self.json("status")
        supervisor = psutil.Process(self.supervisor.pid)
        supervisor.suspend()
        try:
            psutil.Process((status["hub"] if part == "hub" else status["runners"][0])["pid"]).kill()
            yield
        finally:
            supervisor.resume()
