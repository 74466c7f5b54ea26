"""A source file or a changelog as nested parts that join to its exact text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from posixpath import basename
from typing import TYPE_CHECKING, Literal, NamedTuple

from wrought_tui.evidence.change.syntax import descend, parse
from wrought_tui.evidence.change.test_files import select_test_files

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Kind = Literal["test", "suite", "row", "helper", "import", "entry", "code"]

_SOURCE = r".*\.(?:py|go|rs|[cm]?[jt]sx?)"
_CHANGELOG = r"(?i)(?:change(?:s|log)|history|news|release[-_]?notes|releases)(?:\.(?:md|rst|txt))?"
_IMPORTS = ("import_statement", "import_from_statement", "import_declaration", "use_declaration")
_SCRIPT_CALL = r"(?:await )?[xf]?(describe|suite|context|it|test|specify)\b([.\w]*)"
_RUST_TEST = r"#\[(?:\w+::)*(?:test|rstest|test_case)\b"


class Part(NamedTuple):
    kind: Kind
    name: str
    """No sibling has it: a second one of a name ends in ` #2`."""
    text: str
    """Whole lines, with the comments and decorators above."""
    gap: str = ""
    """The blank lines above."""
    body: "Body | None" = None


class Body(NamedTuple):
    head: str
    parts: list[Part]
    tail: str
    separator: str = ""
    """It stands between parts that share one line."""


def is_changelog(path: str) -> bool:
    return bool(re.fullmatch(_CHANGELOG, basename(path)))


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, break only where git and the parser do."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def read_outline(path: str, text: str) -> Body | None:
    """Return None for a file of another kind, or one that doesn't parse."""
    lines = split_lines(text)
    if is_changelog(path):
        return _read_sections(lines, _find_headings(lines), 0, 0, len(lines))
    root = parse(path, text) if re.fullmatch(_SOURCE, path) else None
    if not root:
        return None
    reader = _Reader(lines)
    in_tests = bool(select_test_files([path]))
    return reader.read_body(root.named_children(), 0, 0, len(lines), in_tests=in_tests)


def walk(body: Body, above: tuple[Part, ...] = ()) -> Iterator[tuple[Part, ...]]:
    """Yield each part, after the parts that hold it."""
    for part in body.parts:
        yield (*above, part)
        if part.body:
            yield from walk(part.body, (*above, part))


def _number(parts: list[Part]) -> list[Part]:
    seen: Counter[str] = Counter()
    numbered = []
    for part in parts:
        seen[part.name] += 1
        count = seen[part.name]
        numbered.append(part._replace(name=f"{part.name} #{count}") if count > 1 else part)
    return numbered


def _skip_blanks(lines: list[str], start: int, stop: int) -> int:
    return next((i for i in range(start, stop) if lines[i].strip()), stop)


class _Heading(NamedTuple):
    level: int
    height: int


def _find_headings(lines: list[str]) -> dict[int, _Heading]:
    found = {}
    rules: dict[str, int] = {}
    is_fenced = False
    for index, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
        is_fenced ^= line.startswith("```")
        if is_fenced:
            continue
        if marks := re.match(r"(#+) ", line):
            found[index] = _Heading(len(marks[1]), 1)
        elif line[0].strip() and re.fullmatch(r"([-=~^+*])\1{2,}\s*", below):
            found[index] = _Heading(rules.setdefault(below[0], len(rules) + 1), 2)
    return found


def _read_sections(
    lines: list[str], headings: dict[int, _Heading], first: int, start: int, stop: int
) -> Body:
    head, parts = "".join(lines[first:start]), []
    while (top := _skip_blanks(lines, start, stop)) < stop:
        heading, end = headings.get(top), top + 1
        while end < stop:
            if end in headings and (not heading or headings[end].level <= heading.level):
                break
            is_paragraph = lines[end][0].strip() and not lines[end - 1].strip()
            if not heading and (is_paragraph or re.match(r"[-*+] ", lines[end])):
                break
            end += 1
        while not lines[end - 1].strip():
            end -= 1
        text, gap = "".join(lines[top:end]), "".join(lines[start:top])
        if heading:
            body = _read_sections(lines, headings, top, top + heading.height, end)
            parts.append(Part("suite", lines[top].strip(), text, gap, body))
        else:
            parts.append(Part("entry", text.strip(), text, gap))
        start = end
    return Body(head, _number(parts), "".join(lines[start:stop]))


def _first_line(node: "SgNode") -> int:
    return node.range().start.line


def _end_line(node: "SgNode") -> int:
    end = node.range().end
    return end.line + bool(end.column)


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def read_body(
        self,
        nodes: Sequence["SgNode"],
        first: int,
        start: int,
        stop: int,
        *,
        in_tests: bool = True,
        kind: Kind | None = None,
    ) -> Body | None:
        """The head runs from line `first` to `start`. Give up if two parts share a line."""
        head, parts = self._join(first, start), []
        for node in nodes:
            if node.kind().endswith("comment") or node.kind() == "attribute_item":
                continue
            if _first_line(node) < start:
                return None
            top, end = _skip_blanks(self._lines, start, stop), _end_line(node)
            part = Part(kind or "code", node.text(), self._join(top, end), self._join(start, top))
            if kind == "row" and (title := re.match(r'\{\s*(?i:name):\s*(".*?")', part.name)):
                part = part._replace(name=title[1])
            parts.append(part if kind else self._classify(part, node, top, in_tests))
            start = end
        return Body(head, _number(parts), self._join(start, stop))

    def _join(self, start: int, stop: int) -> str:
        return "".join(self._lines[start:stop])

    def _read_brackets(
        self, block: "SgNode | None", top: int, end: int, kind: Kind | None = None
    ) -> Body | None:
        nodes = block.named_children() if block else []
        if not block or any(_end_line(node) == _end_line(block) for node in nodes):
            return None
        return self.read_body(nodes, top, _first_line(block) + 1, end, kind=kind)

    def _classify(self, part: Part, outer: "SgNode", top: int, in_tests: bool) -> Part:
        node, end = outer.field("definition") or outer, _end_line(outer)
        if node.kind() in _IMPORTS:
            return self._read_import(part, node, top)
        name, block, marks = (
            _find_name(node),
            node.field("body"),
            self._join(top, _first_line(node)),
        )
        kind: Kind = "code"
        body = None
        if node.kind() == "mod_item" and block and (in_tests or "cfg(test)" in marks):
            kind, body = "suite", self._read_brackets(block, top, end)
        elif re.search(_RUST_TEST, marks):
            kind = "test"
        elif not in_tests:
            pass
        elif node.kind() == "class_definition" and block:
            colon = next(child for child in node.children() if child.kind() == ":")
            kind, body = "suite", self.read_body(block.named_children(), top, _end_line(colon), end)
        elif (call := re.match(_SCRIPT_CALL, node.text())) and (title := _find_title(node)):
            name, kind = title.text()[1:-1], "test"
            if call[1] in ("describe", "suite", "context") or "describe" in call[2]:
                block = title.parent()
                block = block and block.find(kind="statement_block")
                kind, body = "suite", self._read_brackets(block, top, end)
        elif block and re.match(r"(?:\w+\.)?(?:[Tt]est|Benchmark|Example|Fuzz)", name):
            kind = "test"
        elif name and (node.kind() != "expression_statement" or name.isupper()):
            kind = "helper"
        if kind in ("test", "helper"):
            body = self._read_brackets(_find_table(outer), top, end, "row")
        return part._replace(kind=kind, name=name or node.text().split("\n")[0].strip(), body=body)

    def _read_import(self, part: Part, node: "SgNode", top: int) -> Part:
        part, end = part._replace(kind="import"), _end_line(node)
        if node.kind() == "import_declaration":
            block = node.named_children()[0]
            body = self._read_brackets(block, top, end, "import")
            if block.kind() == "import_spec" and part.text.strip() == node.text():
                eol = part.text[len(part.text.rstrip("\r\n")) :]
                only = Part("import", block.text(), f"\t{block.text()}{eol}")
                body = Body(f"import ({eol}", [only], f"){eol}")
            return part._replace(name="import", body=body)
        lists = (n for n in descend(node) if n.kind() in ("named_imports", "use_list"))
        holder = next(lists, None)
        names = holder.named_children() if holder else []
        if node.kind() == "import_from_statement":
            names = node.named_children()[1:]
        if not names:
            return part
        origin = node.range().start.index
        before = node.text()[: names[0].range().start.index - origin]
        after = node.text()[names[-1].range().end.index - origin :]
        part = part._replace(name=re.sub(r"[\s(),;]", "", before + after))
        if _first_line(node) + 1 < end:
            body = self.read_body(names, top, _first_line(node) + 1, end, kind="import")
            return part._replace(body=body)
        left, _, right = part.text.rpartition(node.text())
        parts = [Part("import", name.text(), name.text()) for name in names]
        return part._replace(body=Body(left + before, parts, after + right, ", "))


def _find_name(node: "SgNode") -> str:
    inner = next(iter(node.named_children()), node)
    name = node.field("name") or inner.field("name")
    if not name and inner.kind() == "assignment":
        name = inner.field("left")
    receiver = node.field("receiver")
    owner = (
        "".join(f"{word}." for word in re.findall(r"(\w+)\)", receiver.text())) if receiver else ""
    )
    return owner + name.text() if name else ""


def _find_title(statement: "SgNode") -> "SgNode | None":
    call = next((n for n in descend(statement) if n.kind() == "call_expression"), None)
    arguments = call and call.field("arguments")
    title = next(iter(arguments.named_children()), None) if arguments else None
    return title if title and title.kind() in ("string", "template_string") else None


def _find_table(node: "SgNode") -> "SgNode | None":
    """Return the list whose rows are each a case of this test."""
    if not re.search(r"parametrize\(|\.each\(|struct ?\{|\[\]\w*(?i:test|case)", node.text()):
        return None
    for found in descend(node):
        holder = found.parent()
        if not holder or _first_line(found) + 1 == _end_line(found):
            continue
        if found.kind() in ("list", "array") and (call := holder.parent()):
            if (function := call.field("function")) and function.text().endswith(
                ("parametrize", ".each")
            ):
                return found
        elif found.kind() == "literal_value" and re.match(
            r"(?:\[\]|map\[string\])(?:struct|\w*(?i:test|case))", holder.text()
        ):
            return found
    return None
