"""Which variables hold a secret, and what well-known tokens look like."""

import re
from collections.abc import Mapping
from typing import NamedTuple

SHORTEST_VALUE = 8

_SECRET_ENDINGS = ("SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY")
_SECRET_WORDS = frozenset({"KEY", "PASS", "PWD", "AUTH", "AUTHORIZATION", "PAT", "COOKIE", "DSN"})
_ABOUT_A_SECRET = frozenset(
    {"FILE", "PATH", "DIR", "SOCK", "NAME", "TYPE", "MODE", "METHOD", "URL", "URI", "ENDPOINT"}
    | {"HOST", "USER", "USERNAME", "TTL", "LIMIT", "HELPER", "PROVIDER", "BACKEND", "TOKENS"}
)
_TRIVIAL = frozenset(
    {"password", "disabled", "required", "optional", "undefined", "localhost", "postgres"}
)
_ENV_LINE = r"""(?m)^\s*(?:export +)?([\w.-]+) *= *(?:"([^"]*)"|'([^']*)'|(.*?)(?: #|$))"""
_PLAIN = r"[a-z_.-]+|[A-Z_]+|[\d.:]+|.*[ $].*|\w+://(?:localhost|127\.0\.0\.1)[:/\w]*"


class Shape(NamedTuple):
    start: bytes
    """Every such secret starts with this literal."""
    whole: bytes
    """Matches one secret. If it has a group, only the group is masked."""
    unfinished: bytes
    """Matches what may become a secret when more bytes arrive."""
    sign: bytes
    """Matches somewhere in every such secret. Shapes share signs, to scan the data less."""


# Each starts with one literal byte, which `re` finds ten times faster than one of a set.
_UNDERSCORE = rb"_[A-Za-z0-9]{16}"
_HYPHEN = rb"-(?<=[ktiabeprs]-)(?:(?<=sk-)|(?<=glpat-)|(?<=pypi-)|(?<=xox.-))"
_CAPITAL_A = rb"A(?:KIA|SIA|Iza)"
_CAPITAL_B = rb"B(?:earer |EGIN )"


def _define_token(start: bytes, rest: bytes, sign: bytes) -> Shape:
    # At the start of a word, or right after a colour code or an escaped newline. The test
    # follows the literal because `re` is only quick for a pattern that starts with one.
    head = rb"%b(?:(?<![A-Za-z0-9]%b)|(?<=[\d\[]m%b)|(?<=\\[nt]%b))" % ((start,) * 4)
    return Shape(start, head + rest, head + rb"[\w.~+/=-]*+\Z", sign)


def _define_setting(start: bytes, rest: bytes, sign: bytes) -> Shape:
    unfinished = rb"%b(?:[\w-]{0,16}|%b[^\n]{0,502})\Z" % (start, rest)
    return Shape(start, start + rest + _SETTING, unfinished, sign)


# A value that a shell would expand is no secret itself, and code has a bracket or a comma.
_SETTING = rb"""["']?((?<=')[^'\n]{3,500}|(?<=")[^"$\n]{3,500}(?=")|%b)""" % (
    rb"""(?<!["'])(?![-\[{/~])[^\s"'`$;&|<>()\\]{3,500}+(?!\()"""
)
_ASSIGNMENT = rb"=(?<=[DTNYSE]=)"
_FLAG = rb"--(?:pass|token|secret|api-key|access-|auth-|client-)"
SETTINGS = (
    _define_setting(b"PASS", rb"(?:WORD|WD|PHRASE)?=", _ASSIGNMENT),
    *(
        _define_setting(name, b"=", _ASSIGNMENT)
        for name in (b"SECRET", b"TOKEN", b"_PWD", b"APIKEY", b"_KEY")
    ),
    _define_setting(
        b"--",
        rb"(?:pass(?:word|wd|phrase)|(?:access-|auth-)?token|(?:client-)?secret|api-key)[= ]",
        _FLAG,
    ),
)
SHAPES = (
    _define_token(b"gh", rb"[pousr]_[A-Za-z0-9]{20,}", _UNDERSCORE),  # GitHub
    _define_token(b"github_pat_", rb"[A-Za-z0-9]{16}\w{4,}", _UNDERSCORE),
    _define_token(b"glpat-", rb"[\w-]{20,}", _HYPHEN),  # GitLab
    _define_token(b"sk-", rb"(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|\w{20}[\w-]*)", _HYPHEN),
    _define_token(b"sk_", rb"(?:live|test)_[A-Za-z0-9]{16,}", _UNDERSCORE),  # Stripe
    _define_token(b"rk_live_", rb"[A-Za-z0-9]{16,}", _UNDERSCORE),
    _define_token(b"xox", rb"[abeprs]-[A-Za-z0-9-]{10,}", _HYPHEN),  # Slack
    _define_token(b"AKIA", rb"[A-Z0-9]{16,}", _CAPITAL_A),  # AWS
    _define_token(b"ASIA", rb"[A-Z0-9]{16,}", _CAPITAL_A),
    _define_token(b"AIza", rb"[\w-]{30,}", _CAPITAL_A),  # Google
    _define_token(b"npm_", rb"[A-Za-z0-9]{30,}", _UNDERSCORE),
    _define_token(b"pypi-Ag", rb"[\w-]{30,}", _HYPHEN),
    _define_token(b"hf_", rb"[A-Za-z0-9]{30,}", _UNDERSCORE),  # Hugging Face
    _define_token(b"eyJ", rb"[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]*", rb"J(?<=eyJ)"),  # JSON Web Token
    _define_token(b"Bearer ", rb"([\w.~+/=-]{20,})", _CAPITAL_B),
    # The password in a URL.
    Shape(b"://", rb"://[^\s:/@]{0,200}+:([^\s/@]{3,500}+)@", rb"://[^\s/@]{0,701}+\Z", b"@"),
)

KEY_START = b"-----BEGIN "
KEY_END = rb"-----END [A-Z0-9 ]{0,40}-----"
KEY_BODY = (
    rb"(?<!\n)"  # A line's first character is the diff's sign.
    rb"(?:[A-Za-z0-9+/=]{16,}+"
    rb"|[A-Za-z0-9+/=]++(?=(?:[-+\s\"',]|\\n){1,80}?-----END ))"  # The last line may be short.
)
PRIVATE_KEY = Shape(
    KEY_START,
    # A runner may indent, quote or prefix each line, and may cut the key off before its end.
    KEY_START + rb"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:(?:(?!-----)[\s\S]){0,70}?[A-Za-z0-9+/=]{16,}+)*+"
    rb"(?:[\s\S]{0,100}?" + KEY_END + rb")?",
    KEY_START + rb"[A-Z0-9 ]{0,40}-{0,4}\Z",
    _CAPITAL_B,
)


def find_secret_values(environ: Mapping[str, str]) -> tuple[bytes, ...]:
    values = []
    for name, value in environ.items():
        if _names_a_secret(name) and _is_worth_masking(value := value.strip()):
            # Output often shows a value of several lines indented, or with its newlines escaped.
            lines = [line for line in map(str.strip, value.splitlines()) if len(line) >= 20]
            values += [value, *(line for line in lines if not line.startswith("-----"))]
    return tuple(dict.fromkeys(value.encode(errors="surrogateescape") for value in values))


def find_command_values(command: str) -> list[bytes]:
    """Return what a command gives to secret-named variables and flags, which it may print."""
    data = command.encode(errors="replace")
    shapes = (shape for shape in SETTINGS if shape.start in data)
    values = (value for shape in shapes for value in re.findall(shape.whole, data))
    return [value for value in values if _is_worth_masking(value.decode(errors="replace"))]


def find_env_file_values(text: str) -> list[bytes]:
    """Any name there may hold a secret, so only what is plainly a setting is spared."""
    values: list[bytes] = []
    for name, *spellings in re.findall(_ENV_LINE, text):
        value = "".join(spellings).strip()
        is_plain = re.fullmatch(_PLAIN, value) or "PUBLIC" in name
        values += find_secret_values({name if is_plain else "SECRET": value})
    return values


def is_secret_variable(name: str, value: str) -> bool:
    """Return whether a variable's value must not be written down."""
    holds_password = "://" in value and bool(re.search(r"://[^/\s:@]*:[^/\s@]+@", value))
    is_setting = (
        value.lower() in ("true", "false", *_TRIVIAL)
        or len(value) < 4
        or (value[0] == "/" and not _is_worth_masking(value))
    )
    return holds_password or (_names_a_secret(name) and not is_setting)


def _names_a_secret(name: str) -> bool:
    words = name.upper().replace("-", "_").replace(".", "_").split("_")
    if name == "PWD" or name.startswith("GIT_CONFIG_KEY_") or "PUBLIC" in words:
        return False
    if "WEBHOOK" in words:
        return True
    return words[-1] not in _ABOUT_A_SECRET and any(
        word in _SECRET_WORDS or word.removesuffix("S").endswith(_SECRET_ENDINGS) for word in words
    )


def _is_worth_masking(value: str) -> bool:
    """Return False for a common word or a path: masking it would only garble the output."""
    # Base64 can start with a slash too, but is unlikely to go on in lower case to the next one.
    top, slash, _ = value[1:].partition("/")
    is_path = value.startswith(("~/", "./", "../")) or (
        value.startswith("/") and bool(slash) and top[1:].isalpha() and top[1:].islower()
    )
    return len(value) >= SHORTEST_VALUE and not is_path and value.lower() not in _TRIVIAL
