"""The agents that tests can run: a scripted one, and the real CLIs with a scripted model."""

import json
import shlex
import sys
from pathlib import Path

RIG = Path(__file__).parent
SCRIPTED_COMMAND = shlex.join([sys.executable, "-I", "-S", str(RIG / "scripted_agent.py")])
PINNED_PROGRAMS = RIG / "clis" / "node_modules" / ".bin"


def _write(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)


def _claude(home, model_url):
    return {"ANTHROPIC_BASE_URL": model_url, "ANTHROPIC_API_KEY": "made-up"}


def _codex(home, model_url):
    _write(
        home / ".codex" / "config.toml",
        f"""\
model = "fake-model"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{model_url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
""",
    )
    return {"OPENAI_API_KEY": "made-up"}


def _gemini(home, model_url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"name": "gemini-2.5-pro"},
    }
    _write(home / ".gemini" / "settings.json", json.dumps(settings))
    return {"GOOGLE_GEMINI_BASE_URL": model_url, "GEMINI_API_KEY": "made-up"}


# Each writes a CLI's configuration for a model server, and returns the variables that go with it.
REAL_CLIS = {"claude": _claude, "codex": _codex, "gemini": _gemini}
