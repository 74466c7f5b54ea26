import pytest

from wrought_tui.evidence.change.inline_tests import blank_tests, find_changed_parts, splice

OLD, NEW = 'fn f() -> &str { "é" }\n', 'fn f() -> &str { "éé" }\n'
TESTS = [
    "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { g(N); }\n}\n",
    "#[test]\nfn t() { g(N); }\n",
    "/// Is N.\n#[test]\n// Why.\nfn t() {}\n",
    '#[should_panic(expected = "N")]\n#[test]\nfn t() {}\n',
    '#[tokio::test(flavor = "multi_thread")]\nasync fn t() { g(N); }\n',
    '#[cfg(all(feature = "std", test))]\nconst A: u8 = N;\n',
    "#[cfg( test )]\nuse a::bN;\n",
    "mod a {\n    fn g() {}\n    #[cfg(test)]\n    mod tests { const A: u8 = N; }\n}\n",
    "impl A {\n    #[cfg(test)]\n    fn t() { g(N); }\n}\n",
    "#[cfg(test)]\nmacro_rules! m { () => { N } }\nfn g() { m!(); }\n",
    "#[cfg(unix)]\n#[test]\nfn t() { g(N); }\n#[cfg(windows)]\n#[test]\nfn t() {}\n",
]


@pytest.mark.parametrize("tests", TESTS)
def test_tests_swap_apart_from_the_code(tests):
    before, after = tests.replace("N", "77"), tests.replace("N", "88")
    assert find_changed_parts("a.rs", OLD + before, OLD + after) == (True, False)
    assert find_changed_parts("a.rs", OLD + before, NEW + before) == (False, True)
    assert find_changed_parts("a.rs", OLD + before, NEW + after) == (True, True)
    assert splice("a.rs", code=OLD + before, tests=NEW + after) == OLD + after
    blanked = blank_tests("a.rs", OLD + before + NEW)
    assert "77" not in blanked
    assert blanked.split("\n").index(NEW.strip()) == (OLD + before).count("\n")


@pytest.mark.parametrize(
    ("bare", "tested"),
    [
        (OLD, OLD + "\n#[test]\nfn a() {}\n\n#[test]\nfn b() {}\n"),
        ("mod a {\n    fn f() {}\n}\n", "mod a {\n    fn f() {}\n    #[test]\n    fn t() {}\n}\n"),
        ("mod a {\n}\n", "mod a {\n    #[test]\n    fn t() {}\n}\n"),
        (OLD + "#[test]\nfn a() {}\n", OLD + "#[test]\nfn a() {}\n#[test]\nfn b() {}\n"),
    ],
)
def test_tests_come_and_go(bare, tested):
    assert find_changed_parts("a.rs", bare, tested) == (True, False)
    assert splice("a.rs", code=bare, tests=tested) == tested
    assert splice("a.rs", code=tested, tests=bare) == bare


@pytest.mark.parametrize(
    "code",
    [
        "#[cfg(not(test))]\nfn f() { g(N); }",
        "#[cfg(any(test, unix))]\nfn f() { g(N); }",
        '#[cfg(feature = "test")]\nfn f() { g(N); }',
        "fn f() -> u8 {\n    #[cfg(test)]\n    return N;\n}",
        'const A: &str = "#[test] fn t() { g(N); }";',
        "#[test]\nfn t() { g(N) ) ] \0 }",
    ],
)
def test_what_is_no_test_or_does_not_parse_is_code(code):
    assert find_changed_parts("a.rs", code, code.replace("N", "2")) == (False, True)
    assert blank_tests("a.rs", code) == code


def test_a_new_or_deleted_file_swaps_whole():
    assert find_changed_parts("a.rs", "", OLD + TESTS[0]) == (False, True)
    assert find_changed_parts("a.rs", OLD + TESTS[0], "") == (False, True)
