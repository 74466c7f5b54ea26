"""This package launches an agent with nobody watching, and reads the events that it prints."""

from wrought_tui.clients.headless.claude import ClaudeDriver
from wrought_tui.clients.headless.codex import CodexDriver
from wrought_tui.clients.headless.command import CommandDriver
from wrought_tui.clients.headless.driver import Driver
from wrought_tui.clients.headless.gemini import GeminiDriver

DRIVERS: dict[str, type[Driver]] = {
    "claude": ClaudeDriver,
    "codex": CodexDriver,
    "gemini": GeminiDriver,
    "": CommandDriver,
}
