import pytest

from wrought_tui.config import Config, config_path, read_config, save_theme
from wrought_tui.errors import UserError


@pytest.fixture
def path():
    config_path().parent.mkdir(parents=True, exist_ok=True)
    return config_path()


def test_no_file_means_nothing_is_set(path):
    assert read_config() == Config(theme="", escalation_command="", notify_command="")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_reads_and_edits_what_editors_save(path, encoding, newline):
    path.write_bytes(f'theme = "café"{newline}notify_command = "say"{newline}'.encode(encoding))
    assert read_config() == Config(theme="café", notify_command="say")
    save_theme("light")
    assert read_config() == Config(theme="light", notify_command="say")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("# mine\ntheme = dark\n", "line 2"),
        ('them = "dark"\n', "`them`"),
        ("notify_command = 5\n", "`notify_command`"),
        ('[ui]\ntheme = "dark"\n', "`ui`"),
        ("theme = " + "[" * 5000, "not valid TOML"),
    ],
    ids=["syntax", "key", "type", "table", "nesting"],
)
def test_a_broken_file_is_named_and_never_overwritten(path, text, named):
    path.write_text(text)
    for attempt in (read_config, lambda: save_theme("light")):
        with pytest.raises(UserError) as refusal:
            attempt()
        assert str(path) in str(refusal.value)
        assert named in str(refusal.value)
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", 'theme = "light"\n'),
        ("# mine\r\n", '# mine\r\ntheme = "light"\r\n'),
        ("# mine", '# mine\ntheme = "light"\n'),
        ("# a\r\n 'theme'='dark'  # b\r\n", "# a\r\n 'theme'='light'  # b\r\n"),
        (
            "notify_command = '''\ntheme = 'x'\n'''\ntheme = 'dark'\n",
            "notify_command = '''\ntheme = 'x'\n'''\ntheme = 'light'\n",
        ),
    ],
)
def test_saving_a_theme_keeps_every_other_line(path, before, after):
    path.write_bytes(before.encode())
    save_theme("light")
    assert path.read_bytes().decode() == after


def test_no_break_spaces_read_as_spaces(path):
    path.write_bytes('notify_command = "say it"\ntheme = "dark"\n'.replace(" ", "\xa0").encode())
    save_theme("light")
    assert read_config() == Config(theme="light", notify_command="say it")


def test_saving_a_theme_makes_the_folder(path):
    path.parent.rmdir()
    save_theme('a "b" \\ ü')
    assert read_config().theme == 'a "b" \\ ü'


def test_a_symlinked_config_stays_a_symlink(path, tmp_path):
    dotfile = tmp_path / "dotfile.toml"
    dotfile.write_text('theme = "dark"\n')
    path.symlink_to(dotfile)
    save_theme("light")
    assert path.is_symlink()
    assert dotfile.read_text() == 'theme = "light"\n'
