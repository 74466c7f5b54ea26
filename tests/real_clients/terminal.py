"""An interactive client in a tmux server of its own."""

import subprocess
import tempfile

from tests.real_clients.rig import end_tree, wait_for

QUESTION = {"claude": "Do you want", "codex": "Yes, proceed", "gemini": "Allow once"}
NEVER_ASKING = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash")


class Terminal:
    def __init__(self, rig, *, flags=NEVER_ASKING, cwd="", environ=None, ready="❯"):
        # A socket's path must be short, and pytest's folders are not.
        folder = rig.cleanup.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/tmux"]
        self._client = rig.client
        self._environ = rig.environ | (environ or {})
        self.tmux(
            *("new-session", "-d", "-x", "200", "-y", "100", "-c", str(rig.project / cwd)),
            *("env", rig.client, *flags, ";", "set", "remain-on-exit", "on"),
        )
        rig.cleanup.callback(end_tree, int(self.tmux("display-message", "-p", "#{pid}")))
        self.shows(ready)

    def tmux(self, *arguments):
        command = [*self._tmux, *arguments]
        return subprocess.run(command, env=self._environ, capture_output=True, text=True).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200")

    def text(self):
        return " ".join(self.screen().split())

    def until(self, condition):
        wait_for(condition, self.screen)

    def shows(self, text):
        self.until(lambda: text in self.text())

    def rests_after(self, reply):
        """Until Claude Code has ended the turn with this reply, hooks and all."""
        self.until(lambda: "· done" in self.text().partition(reply)[2])

    def press(self, key):
        self.tmux("send-keys", key)

    def choose(self, number):
        """Codex drops a key typed just as it draws a menu. Unlike Down, a digit can be repeated."""

        def is_selected():
            self.press(str(number))
            return f"› {number}." in self.text()

        self.until(is_selected)
        self.press("Enter")

    def say(self, prompt):
        self.tmux("send-keys", "-l", prompt)
        self.shows(prompt)
        self.press("Enter")

    def answers_yes(self):
        self.shows(QUESTION[self._client])
        self.press("Enter")

    def switch_model(self, name):
        self.say(f"/model {name}")
        self.shows(f"Yes, switch to {name.title()}")
        self.press("Enter")
        self.shows(f"Set model to {name.title()}")
