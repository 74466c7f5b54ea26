"""Which of the user's secrets an agent gets."""

import re

from wrought_tui.clients.driver import Driver
from wrought_tui.store.environment import split_secrets

# These hold no secret, but lead to one.
_ACCESS = (
    r"SSH_(?:AUTH_SOCK|AGENT_PID)|\w+_ASKPASS|VSCODE_GIT_\w+|GPG_AGENT_INFO|KUBECONFIG"
    r"|GOOGLE_APPLICATION_CREDENTIALS|(?:AWS|AZURE|CLOUDSDK)_\w*(?:TOKEN|CREDENTIALS?)_\w+"
)
_SERVICES = (
    "GH|GITHUB|GIT|GITLAB|GLAB|GL|CI|ACTIONS|BITBUCKET|GITEA|FORGEJO|HOMEBREW"
    "|AWS|AZURE(?!_OPENAI|_API)|ARM|GOOGLE(?!_API|_GEN)|GCP|GCLOUD|CLOUDSDK|CLOUDFLARE|CF"
    "|DIGITALOCEAN|HCLOUD|HEROKU|FLY|VERCEL|NETLIFY|VAULT|TF|TFE|PULUMI"
    "|NPM|NODE_AUTH|YARN|PYPI|TWINE|PIP|UV|POETRY|CARGO|GEM|RUBYGEMS|BUNDLE|NUGET|MAVEN|COMPOSER"
    "|DOCKER|DOCKERHUB|REGISTRY|GHCR|ARTIFACTORY"
)
_CONNECTION = r"(?i)(?:https?|all)_proxy|OTEL_\w+"


def withhold_secrets(
    environ: dict[str, str], driver: Driver, allowed: tuple[str, ...]
) -> dict[str, str]:
    own = driver.list_credentials()
    secrets = split_secrets(environ)[1]
    if own is None:
        secrets = [name for name in secrets if re.match(f"(?i)(?:{_SERVICES})_", name)]
    kept = {}
    for name, value in environ.items():
        is_needed = name in allowed or name.startswith(own or ()) or re.fullmatch(_CONNECTION, name)
        if is_needed or not (name in secrets or re.fullmatch(_ACCESS, name)):
            kept[name] = value
        elif name.startswith("GIT_CONFIG_VALUE_"):
            kept[name] = ""  # Git refuses to run if one that GIT_CONFIG_COUNT counts is absent.
    return kept
