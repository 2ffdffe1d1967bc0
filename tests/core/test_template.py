import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.core import template
from aioverlay.core.template import TemplateError, render

VALUES = {"yes": "1", "no": "", "name": "Ada"}
PIECES = ["?${yes}[", "?${no}[", "]{else}[", "]{}?", "#{1}", "#{2}", "${name}", "${x}", *"?$#{}[]\na1"]
plain = st.text(st.sampled_from("ab [](){}\n"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("?${yes}[a]{else}[b]{}? ?${no}[a]{else}[b]{}?", "a b"),
        ("?${yes}[a]{}??${no}[b]{}?.", "a."),
        ("?${yes}[x[0]\n{y} ]{}?", "x[0]\n{y} "),
        ("?${yes}[]{else}[]{}?", ""),
        ("a]{}? ]{else}[ ?${yes} ?[", "a]{}? ]{else}[ ?1 ?["),
        ("f[]{}?${yes}[a]{}?", "f[]{}a"),
        ("#{1} #{1} #{2} #{2} #{1}", "1 2 1 2 3"),
        ("#{1} #{01} #{1}", "1 1 2"),
        ("#{1} ?${no}[#{1}]{else}[#{1}]{}? #{1}", "1 2 3"),
        ("#{} #{a} #{١} #{-1}", "#{} #{a} #{١} #{-1}"),
        ("${name}${name} ?${yes}[${name}]{}?", "AdaAda Ada"),
        ("${} ${a b} ${é} $name", "${} ${a b} ${é} $name"),
    ],
)
def test_rules(text, expected):
    rendered = render(text, VALUES)
    assert (rendered.text, rendered.unknown) == (expected, ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n b?${other}[x]{}?", "line 2, column 3: unknown name `other`"),
        ("\n\n?${yes}[x", "line 3, column 1: .* never closed"),
        ("?${yes}[x]{else}[y]{}", "line 1, column 1: .* never closed"),
        ("?${yes}[a]{else}[b]{else}[c]{}?", "line 1, column 19: .* only one"),
        ("?${no}[\n ?${yes}[a]{}?]{}?", "line 2, column 2: conditionals cannot nest"),
    ],
)
def test_errors_give_their_place(text, message):
    with pytest.raises(TemplateError, match=message):
        render(text, VALUES)


@pytest.mark.parametrize("value", ["", "false", "FALSE", "0", "Null", "no", "00", " ", "falsely"])
def test_truth_and_printing(value):
    truth = "no" if value in ("", "false", "FALSE", "0", "Null") else "yes"
    assert render("?${v}[yes]{else}[no]{}? ${v}", {"v": value}).text == f"{truth} {value}"


def test_an_unknown_variable_stays_and_is_named_once():
    rendered = render("${b} ${a} ${b} ?${no}[${c}]{}?", VALUES)
    assert (rendered.text, rendered.unknown) == ("${b} ${a} ${b} ", ("b", "a"))


def test_a_result_past_the_limit_is_refused_before_it_is_built():
    with pytest.raises(TemplateError, match="limit of 64 MB"):
        render("${v}" * 100_000, {"v": "x" * 10**6})


@pytest.mark.parametrize("unit", ["?${yes}[a]{else}[b]{}?", "?${no", "]{else}["])
def test_conditionals_are_found_in_one_forward_scan(unit, monkeypatch):
    scanned = []

    class Counting:
        def __init__(self, pattern):
            self.pattern = pattern

        def search(self, text, position):
            match = self.pattern.search(text, position)
            scanned.append((match.end() if match else len(text)) - position)
            return match

    for name in ("_OPENING", "_ANY_MARK"):
        monkeypatch.setattr(template, name, Counting(getattr(template, name)))
    render(unit * 5000, VALUES)
    assert sum(scanned) == len(unit) * 5000


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_value_is_never_scanned(value):
    assert render("<${v}>", VALUES | {"v": value}).text == f"<{value}>"


@given(st.lists(st.tuples(plain, st.sampled_from(["yes", "no"]), plain, plain)))
def test_each_conditional_gives_its_branch(parts):
    parts = [(before, name, f"{a}.", f"{b}.") for before, name, a, b in parts]
    text = "".join(f"{before}?${{{name}}}[{a}]{{else}}[{b}]{{}}?" for before, name, a, b in parts)
    assert render(text, VALUES).text == "".join(before + (a if name == "yes" else b) for before, name, a, b in parts)


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_renders_or_gives_a_place(text):
    try:
        assert "${name}" not in render(text, VALUES).text
    except TemplateError as error:
        assert str(error).startswith("line ")
