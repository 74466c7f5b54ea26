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


SET_UP = {"claude": claude, "codex": codex, "gemini": gemini}
