import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrought_tui.evidence.secrets import LONGEST_KEY, Masker

VALUE = "correct horse@battery"
ENVIRON = {"DB_PASSWORD": VALUE, "API_KEY": VALUE + " staple"}
BODY = "a1B2c3D4e5" * 4
KEY = "\n".join(
    ["-----BEGIN RSA " + "PRIVATE KEY-----", BODY, BODY, "x==", "-----END RSA KEY-----"]
)
PREFIXES = "ghp_ github_pat_ glpat- sk- sk-ant- sk_live_ rk_live_ xoxb- AIza npm_ pypi-Ag hf_"
SECRETS = [
    *ENVIRON.values(),
    *(prefix + BODY for prefix in PREFIXES.split()),
    "AKIA" + "A1" * 8,
    "eyJ" + ".".join([BODY] * 3),
    KEY,
]


def streamed(text, size, **options):
    masker, data = Masker(ENVIRON, **options), text.encode()
    chunks = [masker.feed(data[at : at + size]) for at in range(0, len(data), size)]
    return b"".join([*chunks, masker.flush()]).decode()


@pytest.mark.parametrize("size", [1, 7, 4096])
@pytest.mark.parametrize("secret", SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_masked_however_it_is_split(secret, size):
    assert streamed(f"é={secret}\n\x1b[1m{secret}", size) == "é=[masked]\n\x1b[1m[masked]"


@pytest.mark.parametrize("size", [1, 4096])
def test_only_the_credential_is_masked(size):
    assert streamed("db://me:" + "hunter2@host/x", size) == "db://me:[masked]@host/x"
    assert streamed(f"Bearer {BODY}.", size) == "Bearer [masked]"


@pytest.mark.parametrize(
    "key", [KEY.replace("\n", "\nE    "), KEY.replace("\n", "\\n"), KEY.partition("\nx==")[0]]
)
def test_a_quoted_or_unfinished_key_is_masked(key):
    assert streamed(f"{key}\n1 failed\n", 5) == "[masked]\n1 failed\n"


@pytest.mark.parametrize("size", [1, 4096])
@pytest.mark.parametrize("sign", ["+", "-    ", " "])
def test_in_a_diff_a_key_keeps_its_lines_and_hides_no_code(sign, size):
    begin, *_, end = KEY.splitlines()
    diff = "".join(f"{sign}{line}\n" for line in [*KEY.splitlines(), begin, "os.system(c)", end])
    expected = [begin, *["[masked]"] * 3, end, begin, "os.system(c)", end]
    masked = streamed(diff, size, for_diff=True)
    assert masked == "".join(f"{sign}{line}\n" for line in expected)


PIECES = [*SECRETS, " ", "\n", "s", "task-", "correct ", "Bearer ", "x://me:", "@", BODY]


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.integers(1, 50))
def test_a_stream_is_masked_like_the_whole_text(pieces, size):
    text = " ".join(pieces)
    assert streamed(text, size) == Masker(ENVIRON).mask_text(text)


@pytest.mark.parametrize(
    "line", [b"tests/test_a.py ..F", b"done\n", b"collecting ... ", b"see http://host/a", b"\xff\0"]
)
def test_ordinary_output_is_not_delayed(line):
    assert Masker(ENVIRON).feed(line) == line


@pytest.mark.parametrize("start", ["ghp_", "x://", KEY[:32]])
def test_little_is_ever_held_back(start):
    masker = Masker({})
    for chunk in [start.encode(), *[b"a" * 5000] * 40]:
        masker.feed(chunk)
    assert len(masker.flush()) <= LONGEST_KEY


@pytest.mark.parametrize(
    "name", ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "MYSQL_PWD", "npm_authToken"]
)
def test_secret_names(name):
    assert Masker({name: "/9x+Secret/1"}).mask_text("is /9x+Secret/1") == "is [masked]"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PWD", "/home/dev/project"),
        ("SSH_AUTH_SOCK", "/run/agent.sock"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/dev/key.json"),
        ("GIT_AUTHOR_NAME", "Ada Lovelace"),
        ("TOKENIZERS_PARALLELISM", "something"),
        ("USE_AUTH", "true"),
        ("DB_PASSWORD", "postgres"),
        ("NAME", "task-" + BODY),
    ],
)
def test_harmless_values_are_left_alone(name, value):
    assert Masker({name: value}).mask_text(f"is {value}") == f"is {value}"


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("PGPASSWORD=hunter2 psql", "PGPASSWORD=[masked] psql"),
        ("DB_PASS='a b;c' API_KEY=\"d e\" make", "DB_PASS='[masked]' API_KEY=\"[masked]\" make"),
        ("db --password hunter2 --token=abc;ls", "db --password [masked] --token=[masked];ls"),
        ('GH_TOKEN=$(gh auth token) A_SECRET="$B" TLS_KEY=/etc/key make', None),
        ("db --password --verbose --token-file x; f(password=word, API_KEY=read(x))", None),
    ],
)
def test_secret_assignments_and_flags_are_masked_however_they_arrive(command, shown):
    masker = Masker({})
    assert masker.mask_text(command) == (shown or command)
    streamed = b"".join(masker.feed(bytes([byte])) for byte in command.encode()) + masker.flush()
    assert streamed.decode() == (shown or command)
