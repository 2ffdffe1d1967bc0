import asyncio
from collections import Counter
from unittest.mock import Mock

import jsonschema
import numpy as np
import pytest

from aioverlay.answering.intents import ACTIONS, Intent, Intents
from aioverlay.answering.intents.classifier import WEIGHTS
from aioverlay.answering.intents.examples import digest, read_all, read_frames
from aioverlay.answering.intents.labels import COMMANDS
from aioverlay.answering.intents.likeness import words
from aioverlay.models.loading import load_embedder
from aioverlay.tools.narration import Narration
from aioverlay.tools.page_tools import page_tools
from benchmarks.fit_intents import regress

EXAMPLES = read_all()


@pytest.fixture(scope="module")
def embedder():
    return asyncio.run(load_embedder())


@pytest.fixture
def unseen(embedder):
    """Classifies an utterance that is not among the examples."""

    def classify(utterance):
        assert words(utterance) not in {words(example.utterance) for example in EXAMPLES}
        return Intents(embedder.embed).of(utterance)

    return classify


def no_model(texts):
    raise AssertionError("The model was used.")


def test_the_weights_were_fitted_on_these_examples():
    with np.load(WEIGHTS) as saved:
        assert str(saved["digest"]) == digest(EXAMPLES + read_frames()), "Run: python -m benchmarks.fit_intents"


def test_no_utterance_is_an_example_twice():
    counts = Counter(words(example.utterance) for example in EXAMPLES)
    assert [said for said, count in counts.items() if count > 1] == []


def test_every_command_has_examples_and_only_actions_have_arguments():
    assert {example.intent for example in EXAMPLES} >= COMMANDS
    assert {example.intent for example in EXAMPLES if example.arguments} <= ACTIONS


def test_the_examples_have_the_arguments_that_the_tools_take():
    scope = Mock()
    schemas = {tool.name: tool.parameters for tool in (*page_tools(scope, Mock(), ""), *Narration(scope).tools())}
    assert schemas.keys() - ACTIONS == {"read_page", "recall"}
    validators = {
        name: jsonschema.Draft202012Validator({**schemas[name], "additionalProperties": False}) for name in ACTIONS
    }
    actions = [example for example in EXAMPLES if example.intent in ACTIONS]
    assert [example for example in actions if not validators[example.intent].is_valid(example.arguments)] == []


def test_an_example_needs_no_model_whatever_its_case_and_punctuation():
    assert Intents(no_model).of("  Scroll, DOWN!") == Intent("scroll", 1.0, {"direction": "down"})
    assert Intents(no_model).of("Next tab.").arguments == {"tab": "next"}


@pytest.mark.parametrize("utterance", ["", " ?! ", "🙂"])
def test_an_utterance_without_words_is_no_command(utterance):
    assert Intents(no_model).of(utterance).name == "ask"


@pytest.mark.parametrize(
    ("utterance", "name", "arguments"),
    [
        ("Could you scroll a little way down for me?", "scroll", {"direction": "down"}),
        ("Could you scroll a little way up for me?", "scroll", {"direction": "up"}),
        ("Bitte scroll ein Stück nach unten.", "scroll", {"direction": "down"}),
        ("please take me back one page", "go_back", {}),
        ("please take me forward one page", "go_forward", {}),
        ("Pause this video for a moment.", "control_video", {"action": "pause"}),
        ("Read me all the steps, please.", "read_aloud", {"part": "steps"}),
        ("Print this recipe for me.", "unsupported", {}),
    ],
)
def test_a_command_is_known_in_new_words(unseen, utterance, name, arguments):
    intent = unseen(utterance)
    assert (intent.name, intent.arguments) == (name, arguments)
    assert 0 < intent.probability <= 1


@pytest.mark.parametrize(
    ("utterance", "arguments"),
    [
        ("Please search the web for second-hand canoes.", {"query": "second-hand canoes"}),
        ('Type "Hello, Bo!" in the greeting field.', {"target": "greeting", "text": "Hello, Bo!"}),
        ("Tight plum jam in the search box.", {"target": "search", "text": "plum jam"}),
        ("Typefish pie in the search box.", {"target": "search", "text": "fish pie"}),
        ("Choisis vert comme couleur.", {"target": "couleur", "option": "vert"}),
        ("Please submit the form for me now.", {"target": "submit"}),
    ],
)
def test_arguments_are_found_among_the_words(unseen, utterance, arguments):
    assert unseen(utterance).arguments == arguments


def test_a_number_is_left_to_the_language_model_with_the_nearest_examples(unseen):
    intent = unseen("Skip the video ahead by thirty-five seconds.")
    assert (intent.name, intent.arguments) == ("control_video", None)
    assert [list(arguments) for _, arguments in intent.examples] == [["action", "seconds"]] * 3


@pytest.mark.parametrize(
    "utterance",
    [
        "Can I go back to work after the operation?",
        "how do I close the lid",
        "Which button should I press to pair it?",
        "what's the next step after sanding",
        "Wann schließt die Bibliothek?",
        "tell me what the deposit is",
    ],
)
def test_a_question_that_resembles_a_command_is_a_question(unseen, utterance):
    assert unseen(utterance).name == "ask"


@pytest.mark.parametrize(
    ("utterance", "name"),
    [
        ("Give me the gist of this report.", "summarise"),
        ("Translate all this into Swedish.", "rewrite"),
        ("Extract every postcode.", "collect"),
        ("Explain the words that I highlighted.", "selection"),
        ("Write a short poem about snow.", "general"),
        ("Do you know what time it is?", "clock"),
        ("What time is the guided tour?", "ask"),
    ],
)
def test_requests_are_told_apart(unseen, utterance, name):
    assert unseen(utterance).name == name


def test_the_left_out_scores_are_those_of_a_fit_without_the_example():
    random = np.random.default_rng(0)
    points, targets = random.normal(size=(12, 4)), random.normal(size=(12, 3))
    kernel = points @ points.T
    votes, _ = regress(kernel[1:, 1:], targets[1:])
    assert regress(kernel, targets)[1][0] == pytest.approx(kernel[0, 1:] @ votes)
