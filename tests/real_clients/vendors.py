"""How to point each real client at the scripted model, with a dummy key and no questions."""

import json
from pathlib import Path

BIN = Path(__file__).parents[2] / ".clients/node_modules/.bin"
DUMMY_KEY = "dummy-key"

HEADLESS = {
    "claude": [
        *("--output-format", "json", "--permission-mode", "acceptEdits"),
        *("--allowedTools", "Bash", "-p"),
    ],
    # `codex exec` can't ask whether to trust a hook, and skips an untrusted one in silence.
    "codex": ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"],
    "gemini": ["--model", "gemini-2.5-pro", "--approval-mode", "yolo", "-p"],
}
TRANSCRIPTS = {
    "claude": ".claude/projects/*/*.jsonl",
    "codex": ".codex/sessions/**/rollout-*.jsonl",
    "gemini": ".gemini/tmp/*/chats/*.jsonl",
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def claude(home, project, url):
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY], "rejected": []},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    write(home / ".claude.json", state)
    return {
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }


def codex(home, project, url):
    config = f"""\
model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
# Otherwise this home, being under /tmp, could be written from the sandbox.
[sandbox_workspace_write]
exclude_slash_tmp = true
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[projects.{json.dumps(str(project))}]
trust_level = "trusted"
"""
    write(home / ".codex/config.toml", config)
    return {"MOCK_KEY": DUMMY_KEY}


def gemini(home, project, url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    write(home / ".gemini/settings.json", settings)
    write(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
    return {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": url}


def opencode(home, project, url):
    # It reports a cost only for a model whose limits it knows.
    model = {"cost": {"input": 3, "output": 15}, "limit": {"context": 200_000, "output": 8000}}
    models = {"usual": model, "chosen": model}
    options = {"baseURL": f"{url}/v1", "apiKey": "{env:MOCK_KEY}"}
    config = {
        "provider": {"mock": {"npm": "@ai-sdk/anthropic", "options": options, "models": models}},
        "enabled_providers": ["mock"],
        "model": "mock/usual",
        "autoupdate": False,
        "share": "disabled",
    }
    write(home / ".config/opencode/opencode.json", config)
    # It installs its plugin library here, unless that seems to be done.
    (home / ".config/opencode/node_modules").mkdir()
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    write(home / ".config/opencode/package-lock.json", lock)
    off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    switches = {f"OPENCODE_DISABLE_{name}": "1" for name in off}
    return {"MOCK_KEY": DUMMY_KEY, "OPENCODE_PURE": "1", "npm_config_offline": "true", **switches}


SET_UP = {"claude": claude, "codex": codex, "gemini": gemini, "opencode": opencode}
