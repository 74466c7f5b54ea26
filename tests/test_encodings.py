"""A file that people type reads the same however it is saved, or is refused by name."""

import json

import pytest

from tests.support import Project
from wrought_tui.config import config_path, read_config, save_theme
from wrought_tui.errors import UserError
from wrought_tui.install.settings import SettingsFile
from wrought_tui.install.undo_record import SettingsEdit
from wrought_tui.interop.documents import document_title, read_project_file
from wrought_tui.interop.dot_wrought import read_dot_wrought
from wrought_tui.runner.queue.task_list import TaskList
from wrought_tui.system.files import parse_json, write_atomically


def read_task(path):
    return TaskList(path.parent, [path], {"verifier": "true"}).select()[0]


TYPED = {
    "config.toml": ('# Mine\ntheme = "café"\n', lambda _: read_config().theme),
    ".wrought": ("a=b\nverifier_test_path=café\n", lambda p: read_dot_wrought(p.parent).test_path),
    "night.toml": ('[tasks.a]\nprompt = "café"\n', lambda path: read_task(path).prompt),
    "report.md": ("# Bug\ncafé\n", lambda path: read_task(path).report_text.split()[-1]),
}
READABLE = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}
UNREADABLE = {
    "one bad byte": (lambda text: text.encode() + b"# \x92\n", "line 3 that is not UTF-8"),
    "Windows-1252": (lambda text: text.encode("cp1252"), "line 2 that is not UTF-8"),
    "UTF-16": (lambda text: text.encode("utf-16"), "UTF-16"),
    "UTF-16 with no BOM": (lambda text: text.encode("utf-16-le"), "UTF-16"),
}


def save(folder, name, data):
    path = config_path() if name == "config.toml" else folder.resolve() / name
    write_atomically(path, data)
    return path


@pytest.mark.parametrize("form", READABLE)
@pytest.mark.parametrize("name", TYPED)
def test_utf8_reads_alike_however_it_is_saved(tmp_path, name, form):
    text, read = TYPED[name]
    assert read(save(tmp_path, name, READABLE[form](text))) == "café"


@pytest.mark.parametrize("form", UNREADABLE)
@pytest.mark.parametrize("name", TYPED)
def test_any_other_encoding_is_refused_with_its_cause(tmp_path, name, form):
    (text, read), (encode, cause) = TYPED[name], UNREADABLE[form]
    path = save(tmp_path, name, encode(text))
    with pytest.raises(UserError, match=f"{name} .*{cause}.*Save it as UTF-8"):
        read(path)


def test_a_config_that_is_not_read_is_not_overwritten(tmp_path):
    path = save(tmp_path, "config.toml", b'notify_command = "caf\xe9"\n')
    with pytest.raises(UserError, match="Save it as UTF-8"):
        save_theme("light")
    assert path.read_bytes() == b'notify_command = "caf\xe9"\n'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_json_says_its_own_encoding(tmp_path, encoding):
    data = '{"a": "café"}'.encode(encoding)
    assert parse_json(data) == SettingsFile.parse(tmp_path, data).fields == {"a": "café"}


def test_json_in_a_code_page_is_refused(tmp_path):
    for parse in (parse_json, lambda data: SettingsFile.parse(tmp_path, data)):
        with pytest.raises(UserError, match=r"line 2 that is not UTF-8\. Save it as UTF-8"):
            parse(b'{\n"a": "caf\xe9"}')


def test_settings_that_were_once_in_a_code_page_still_lose_our_part(tmp_path):
    path = save(tmp_path, "settings.json", json.dumps({"a": "é", "env": {"CAP": "50"}}).encode())
    edit = SettingsEdit(path=path, original=b'{"a": "\xe9"}', variables={"CAP": "50"})
    edit.undo(SettingsFile.read(path), "Stop")
    assert json.loads(path.read_bytes()) == {"a": "é"}


def test_a_bad_byte_in_source_code_spoils_only_itself(tmp_path):
    save(tmp_path, "price.py", "café ".encode() + b"\xe9")
    assert read_project_file(tmp_path, "price.py") == "café \ufffd"


def test_a_title_that_cannot_be_read_gives_way_to_the_name(tmp_path):
    assert document_title(save(tmp_path, "low_total.md", b"# Caf\xe9")) == "Low total"


def test_explain_refuses_a_log_in_utf16(tmp_path):
    log = save(tmp_path, "run.log", "1 failed in 0.1s".encode("utf-16"))
    assert "Save it as UTF-8" in Project(tmp_path, git=False).cli("explain", log, code=1)
