"""Several documents at once, from the command line."""

import pytest

from tests.support.command import objects, run

FACTS = {"apples.md": "Apples cost 3.", "boats.md": "Boats cost 900.", "more/cats.txt": "Cats are free."}


@pytest.fixture
def notes(tmp_path, monkeypatch):
    (tmp_path / "notes/more").mkdir(parents=True)
    for name, fact in FACTS.items():
        (tmp_path / "notes" / name).write_text(f"# Prices\n\n{fact}")
    monkeypatch.chdir(tmp_path / "notes")


def given(gemini):
    """The facts that the model was last given."""
    return [name for name, fact in FACTS.items() if fact in "".join(gemini.connections[-1].instruction)]


def test_each_page_is_given_and_the_first_is_the_page_of_events(gemini, notes):
    events = objects(
        run("chat", "Compare", "-p", "boats.md", "-p", "-", "-p", "apples.md", "--json", input="Piped.").out
    )
    assert given(gemini) == ["apples.md", "boats.md"] and "Piped." in "".join(gemini.connections[-1].instruction)
    assert [event["url"].rpartition("/")[2] for event in events if event["type"] == "page"] == ["boats.md"]
    assert "It was piped in" in run("chat", "Again", "-c").err and given(gemini) == ["apples.md", "boats.md"]


def test_a_folders_files_are_known_by_their_paths_also_on_resuming(gemini, notes):
    run("chat", "Compare", "-p", ".")
    listed = run("chat", "-c", "--lines", input="/page\nAgain\n").err
    assert given(gemini) == list(FACTS) and all(f": {name} (" in listed for name in FACTS)
    assert run("history", "list", "-s", "cats.txt").out.startswith("1 ")


def test_adding_and_dropping(gemini, notes):
    run("chat", "--lines", input="/add apples.md\n/add more\n/add boats.md\nOne\n")
    assert given(gemini) == list(FACTS)
    assert "Closed cats.txt." in run("chat", "-c", "--lines", input="/drop cats\nTwo\n").err
    assert given(gemini) == ["apples.md", "boats.md"]
    run("chat", "-c", "--lines", input="/page more/cats.txt\nThree\n")
    assert given(gemini) == ["boats.md", "more/cats.txt"]
    run("chat", "-c", "--lines", input="/drop\nFour\n")
    assert given(gemini) == ["more/cats.txt"]
    assert "No open document is called" in run("chat", "-c", "--lines", input="/drop dogs\n", status=2).err


def test_adding_shows_what_was_opened_and_not_every_document(gemini, notes):
    shown = run("chat", "--lines", "-p", "more", input="/add apples.md\n/add .\n").err.splitlines()
    assert shown[0].startswith("Opened Prices (5 words)") and shown[1:] == ["Opened 3 documents. /page lists them."]


def test_files_that_a_wildcard_made_into_words_are_pointed_out(gemini, notes):
    assert "put -p before" in run("chat", "Compare", "-p", "apples.md", "boats.md").err
