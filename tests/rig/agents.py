"""The agents that tests can run: a scripted one, and the real CLIs with a scripted model."""

import json
import shlex
import sys
from pathlib import Path

RIG = Path(__file__).parent
SCRIPTED_COMMAND = shlex.join([sys.executable, "-I", "-S", str(RIG / "scripted_agent.py")])
PRICES = {"input": 3, "output": 15}


def _write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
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


def _copilot(home, model_url):
    return {
        "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
        "COPILOT_PROVIDER_API_KEY": "made-up",
        "COPILOT_MODEL": "fake-model",
        "COPILOT_OFFLINE": "true",
    }


def _qwen(home, model_url):
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
        "ui": {"enableFollowupSuggestions": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    _write(home / ".qwen/settings.json", json.dumps(settings))
    return {"OPENAI_BASE_URL": f"{model_url}/v1", "OPENAI_API_KEY": "made-up", "OPENAI_MODEL": "fake-model"}


def _opencode(home, model_url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1", "apiKey": "made-up"},
        "models": {"fake-model": {"cost": PRICES, "limit": {"context": 200_000, "output": 8000}}},
    }
    settings = {"model": "scripted/fake-model", "provider": {"scripted": provider}}
    _write(home / ".config/opencode/opencode.json", json.dumps(settings))
    return {"OPENCODE_DISABLE_MODELS_FETCH": "1"}


def _pi_providers(model_url):
    """Pi's descendants describe models as it does."""
    model = {"id": "fake-model", "name": "Fake", "cost": PRICES | {"cacheRead": 0.3, "cacheWrite": 0}}
    scripted = {"baseUrl": f"{model_url}/v1", "api": "openai-completions", "apiKey": "made-up"}
    return {"providers": {"scripted": scripted | {"models": [model | {"reasoning": True}]}}}


def _pi(home, model_url):
    _write(home / ".pi/agent/models.json", json.dumps(_pi_providers(model_url)))
    return {"PI_OFFLINE": "1"}


def _omp(home, model_url):
    _write(home / ".omp/agent/models.yml", json.dumps(_pi_providers(model_url)))
    return {"PI_NO_TITLE": "1"}  # or it makes calls of its own, which the tests would count


def _openclaw(home, model_url):
    settings = {"models": _pi_providers(model_url), "agents": {"defaults": {"model": "scripted/fake-model"}}}
    _write(home / ".openclaw/openclaw.json", json.dumps(settings))
    return {}


def _hermes(home, model_url):
    model = {"provider": "custom", "default": "fake-model", "context_length": 200_000}
    model |= {"base_url": f"{model_url}/v1", "api_key": "made-up"}
    _write(home / ".hermes/config.yaml", json.dumps({"model": model}))
    return {}


def _vibe(home, model_url):
    _write(
        home / ".vibe/config.toml",
        f"""\
active_model = "fake"
enable_telemetry = false
enable_update_checks = false
providers = [{{name = "scripted", api_base = "{model_url}/v1", api_key_env_var = "SCRIPTED_KEY"}}]
models = [{{name = "fake-model", provider = "scripted", alias = "fake", input_price = 3, output_price = 15}}]
""",
    )
    return {"SCRIPTED_KEY": "made-up"}


def _cline(home, model_url):
    provider = "openai-compatible"
    settings = {"provider": provider, "apiKey": "made-up", "model": "gpt-4o", "baseUrl": f"{model_url}/v1"}
    entry = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    saved = {"version": 1, "lastUsedProvider": provider, "providers": {provider: entry}}
    _write(home / ".cline/data/settings/providers.json", json.dumps(saved))
    return {"CLINE_API_KEY": "made-up", "CLINE_PROVIDER": provider}


def _codebuddy(home, model_url):
    return {
        "CODEBUDDY_BASE_URL": f"{model_url}/v1",
        "CODEBUDDY_API_KEY": "made-up",
        "CODEBUDDY_MODEL": "fake-model",
    }


def _droid(home, model_url):
    model = {"id": "custom:fake", "model": "fake-model", "provider": "generic-chat-completion-api"}
    model |= {"baseUrl": f"{model_url}/v1", "apiKey": "made-up"}
    settings = {"customModels": [model], "sessionDefaultSettings": {"model": model["id"]}}
    _write(home / ".factory/settings.json", json.dumps(settings))
    return {"FACTORY_API_KEY": "made-up"}


def _grok(home, model_url):
    _write(
        home / ".grok/config.toml",
        f"""\
models.default = "fake"
model.fake = {{model = "fake-model", base_url = "{model_url}/v1", api_key = "made-up"}}
""",
    )
    return {}


def _kimi(home, model_url):
    return {
        "KIMI_MODEL_PROVIDER_TYPE": "openai",
        "KIMI_MODEL_BASE_URL": f"{model_url}/v1",
        "KIMI_MODEL_API_KEY": "made-up",
        "KIMI_MODEL_NAME": "fake-model",
    }


def _reasonix(home, model_url):
    _write(
        home / ".reasonix/config.toml",
        f"""\
default_model = "scripted"

[[providers]]
name = "scripted"
kind = "openai"
base_url = "{model_url}/v1"
model = "fake-model"
api_key_env = "DEEPSEEK_API_KEY"
""",
    )
    _write(home / ".reasonix/.env", "DEEPSEEK_API_KEY=made-up\n")
    return {}


# Each writes a CLI's configuration for a model server, and returns the variables that go with it.
REAL_CLIS = {"claude": _claude, "codex": _codex, "gemini": _gemini}
# Those that only `scripts/test --all-clis` installs.
MORE_CLIS = {
    "copilot": _copilot,
    "qwen": _qwen,
    "opencode": _opencode,
    "pi": _pi,
    "hermes": _hermes,
    "vibe": _vibe,
    "cline": _cline,
    "codebuddy": _codebuddy,
    "droid": _droid,
    "grok": _grok,
    "kimi": _kimi,
    "omp": _omp,
    "openclaw": _openclaw,
    "reasonix": _reasonix,
}
ALL_CLIS = REAL_CLIS | MORE_CLIS


def programs_of(cli):
    """The pinned programs that must be on PATH for a CLI to run."""
    top = RIG / ("clis" if cli in REAL_CLIS else "more_clis")
    folder = top / cli / ".venv/bin" if (top / cli).exists() else top / "node_modules/.bin"
    programs = [folder / name for name in {"vibe": ["vibe-acp"], "omp": ["omp", "bun"]}.get(cli, [cli])]
    if not all(program.exists() for program in programs):
        raise RuntimeError(f"The pinned {cli} is not installed; docs/testing.md says how to get it.")
    return programs
