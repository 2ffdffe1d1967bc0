import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from aioverlay.core.events import Delta, Error, Notice, Reply, ToolUsed, UserTurn
from aioverlay.ui.scrollback import Scrollback

DOCUMENT = """# Title

Some **bold** text,
on two lines.

1. one

2. two
   - inner

```python
def f():

    return 1
```

| a | b |
|---|---|
| 1 | 2 |

The end."""


def scrollback(**options):
    return Scrollback(Console(file=io.StringIO(), width=40, **options), spaced=False)


def printed(*events, **options):
    view = scrollback(**options)
    for event in events:
        view(event)
    return view.take()


@given(st.lists(st.integers(0, len(DOCUMENT)), max_size=30))
def test_it_looks_the_same_however_the_reply_is_split(cuts):
    ends = [*sorted(cuts), len(DOCUMENT)]
    pieces = [Delta(DOCUMENT[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    assert printed(*pieces, Reply(DOCUMENT)) == printed(Delta(DOCUMENT), Reply(DOCUMENT))


def test_finished_blocks_are_final_and_the_rest_is_the_tail():
    view = scrollback()
    view(Delta("First **one**.\n\n- a\n- b\n- c"))
    assert view.take() == "First one.\n"
    assert [line.plain for line in view.tail(2)] == [" • b", " • c"]


def test_the_tail_of_a_long_block_keeps_its_form():
    view = scrollback()
    view(Delta("```\n" + "".join(f"# line {number}\n" for number in range(1000))))
    assert [line.plain for line in view.tail(2)] == ["  # line 998", "  # line 999"]


@pytest.mark.parametrize(
    "text",
    [
        *("1868.", "A List<String> or a <div>", "[red]x[/red] :smile:", "Roses\nViolets", "[1]: http://x/y"),
        *("2*3*4", "2**10 and 2**3", "a*(b+c)*d", "Edit __init__.py or _private_", "**/*.py and src/*/a/*.js"),
        *("^.*foo.*$", r"\\server\share\*.txt", "Write &lt; for <", "calls[0](event)", "f(*args, **kwargs)"),
    ],
)
def test_no_characters_are_lost(text):
    assert printed(Delta(text), Reply(text)) == text + "\n"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**Note:** it is *very* (***very***) **tall**.", "Note: it is very (very) tall."),
        ("**Ann**'s **oak**-lined **[map](http://x/y)**", "Ann's oak-lined map (http://x/y)"),
        ("[**map**](http://x/y)", "map (http://x/y)"),
        ("这是**重点**内容", "这是重点内容"),
        ("3. Stir.\n7. Bake.", " 3 Stir.\n 7 Bake."),
    ],
)
def test_real_marks_are_drawn(text, shown):
    assert printed(Reply(text)) == shown + "\n"


@pytest.mark.parametrize("columns", [1, 3, 30])
def test_no_table_cell_is_cut(columns):
    row = f"|{' a |' * (columns - 1)} /srv/{'x' * 90}.csv | surplus |"
    shown = printed(Reply(f"|{' h |' * columns}\n|{'-|' * columns}\n{row}"))
    assert (shown.count("a"), shown.count("x")) == (columns - 1, 90) and "surplus" in shown
    assert max(map(len, shown.splitlines())) < 40


def test_a_cut_reply_keeps_only_the_words_that_were_played():
    assert printed(Delta("One two three."), Reply("One two", True)) == "One two\n[cut off]\n"
    ahead = printed(Delta("One two three.\n\nFour.\nFive."), Reply("One two", True))
    assert ahead == "One two three.\n[cut off after “One two”]\n"


def test_text_stays_text():
    text = "[link=http://x]a[/link] \x1b]8;;http://x\x1b\\ \x9b2J &#27;[2J &#x202e; [b](http://y/z)"
    events = [UserTurn(text), Notice(text), Error(text), ToolUsed("open", {"url": text}, False), Reply(text)]
    shown = printed(*events, force_terminal=True)
    assert shown.count("[link=http://x]a[/link]") == 5 and "http://y/z" in shown
    assert not any(escape in shown for escape in ("\x1b]", "\x1b[2J", "\x9b", "\u202e"))
