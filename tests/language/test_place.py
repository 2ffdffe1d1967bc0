"""A document's sections and steps, and the place in it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.language.place import Place
from aioverlay.language.script import Script

ARTICLE = Script("# Tower\n\nIt is tall. It is old.\n\n### Stairs\n\nMany.\n\n## Visits\n\nDaily.", "en")


def said(place):
    return "".join(text for _, text in place.onwards()).strip()


def steps_of(text, language="en"):
    script = Script(text, language)
    steps = Place(script, script.steps(), stepwise=True)
    return [said(steps.at(number)) for number in range(len(steps.parts))]


@pytest.mark.parametrize("front", ['+++\ntitle = "Soup"\n\n[extra]\n+++', "---\ntitle: Soup\ntags: [a]\n---"])
def test_front_matter_is_not_read(front):
    assert [block.text for block in Script(f"{front}\n\nStir.", "en").blocks] == ["Stir."]


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("1. Egg\n2. Oil\n\nThen:\n\n1. Beat it.\n2. Fry it.", ["1. Beat it.", "2. Fry it."]),
        (
            "1. Run:\n   ```\n   go\n   ```\n   - or not\n2. Wait.",
            ["1. Run:\n\n```\n   go\n```\n\n   - or not", "2. Wait."],
        ),
        ("## Step 1\nBeat.\n## Step 2\nFry.\n## Notes\nNo.", ["## Step 1\n\nBeat.", "## Step 2\n\nFry."]),
        ("## Method\n\nBeat.\n\nFry.\n\n## Notes\n\n1. A long note.", ["Beat.", "Fry."]),
        ("Directions:\n- Beat.\n- Fry.\n\nEnjoy.", ["- Beat.", "- Fry."]),
        ("Method\n------\n### Dough\n1. Mix.\n### Sauce\n1. Boil.", ["### Dough\n\n1. Mix.", "### Sauce\n\n1. Boil."]),
        ("1. 1. Mix.\n2. **Step 2:** Rest.\n3. 3 Bake.", ["1. Mix.", "**Step 2:** Rest.", "3 Bake."]),
        ("1. 1.5 cups go in.\n2. 2 eggs go in.", ["1. 1.5 cups go in.", "2. 2 eggs go in."]),
        ("1. 1\n\nMix.\n\n2. 2\n\nBake.", ["1\n\nMix.", "2\n\nBake."]),
        ("1. Mix\n\nBy hand.\n\n2. Bake\n\nSlowly.\n\nShare this", ["1. Mix\n\nBy hand.", "2. Bake\n\nSlowly."]),
        ("1\n\nA page.\n\n1. Mix.\n2. Bake.\n\n2", ["1. Mix.", "2. Bake."]),
        ("1. Mix.\n1. Bake.", ["1. Mix.", "2. Bake."]),
        ("- Just\n- bullets", []),
    ],
)
def test_steps_are_found_however_they_are_laid_out(text, steps):
    assert steps_of(text) == steps


def test_steps_are_found_in_the_language_of_the_page():
    assert steps_of("## Zutaten\n- Ei\n## Zubereitung\n- Braten.", "de") == ["- Braten."]


def test_a_step_is_asked_for_by_the_number_that_it_is_read_with():
    script = Script("# Method\n## Dough\n1. Mix.\n2. Rest.\n4. Roll.\n## Sauce\n1. Boil.\n2. Stir.", "en")
    dough = Place(script, script.steps(), stepwise=True)
    assert [said(dough.step(number)) for number in (2, 4)] == ["2. Rest.", "4. Roll."]
    assert said(dough.at(3).step(2)) == "2. Stir."
    assert dough.step(9) is None


def test_a_section_includes_those_under_it():
    titles = dict(ARTICLE.titles())
    assert said(Place.through(ARTICLE, ARTICLE.section(titles["Stairs"]))) == "### Stairs\n\nMany."
    assert ARTICLE.section(titles["Tower"]) == ARTICLE.whole


def test_each_command_from_the_middle_of_a_paragraph():
    cut = next(at for at, text in Place.through(ARTICLE, ARTICLE.whole).onwards() if "old" in text)
    assert said(cut.resume()).startswith("It is old.")
    assert said(cut.repeat()).startswith("It is tall.")
    assert said(cut.back()).startswith("# Tower")
    assert said(cut.next()).startswith("### Stairs")
    assert said(cut.next().skip_section()) == "## Visits\n\nDaily."
    assert cut.next().skip_section().skip_section() is None
    assert cut.at(5).finished().resume() is None


LINES = st.sampled_from(["", "# H", "- a. B", "  - c", "2. D", "| e | f |", "Some words. More", "    g", "Step 1"])


@given(st.lists(LINES, min_size=1, max_size=12).filter(any), st.integers(0, 30))
def test_a_reading_that_is_cut_and_resumed_gives_every_word_once(lines, cut):
    script = Script("\n".join(lines), "en")
    every = list(Place.through(script, script.whole).onwards())
    cut %= len(every)
    heard = "".join(text for _, text in every[:cut]) + " " + said(every[cut][0].resume())
    assert heard.split() == " ".join(lines).split()
