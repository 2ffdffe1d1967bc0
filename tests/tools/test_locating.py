"""The page settles a command's arguments, and which of two close commands was meant."""

from aioverlay.answering.actions import grounded
from aioverlay.answering.intents import Intent
from aioverlay.answering.intents.slots import Guess
from tests.tools.test_forms import BOOKING


def command(name, *guesses, probability=0.3, rivals=()):
    guessed = [Guess(arguments, 1 / len(guesses)) for arguments in guesses]
    return Intent(name, probability, None, guesses=guessed, rivals=rivals)


async def test_the_page_picks_among_the_guesses(showing):
    talk = await showing(f"<h2>Prices</h2>{BOOKING}")
    await talk.calls("Hello.")
    tools = talk.conversation.tools
    right, swapped = {"target": "room", "option": "single"}, {"target": "single", "option": "room"}
    assert (await grounded(command("select_option", swapped, right), tools)).arguments == right
    alike = command("click", {"target": "book now"}, {"target": "book"})
    assert (await grounded(alike, tools)).arguments == {"target": "book now"}
    unlike = command("type_text", {"target": "name", "text": "Ann"}, {"target": "name", "text": "Ann Lee"})
    assert (await grounded(unlike, tools)).arguments is None
    assert await grounded(command("select_option", {"target": "room", "option": "penthouse"}), tools) is None
    as_choice = [command("select_option", right)]
    typed = command("type_text", {"target": "room", "text": "single"}, rivals=as_choice)
    assert (await grounded(typed, tools)).name == "select_option"
    assert await grounded(command("click", {"target": "continentl"}), tools)
    assert await grounded(command("type_text", {"target": "adress", "text": "x"}), tools)

    rivals = [command("scroll_to", {"heading": "prices"})]
    assert (await grounded(command("follow_link", {"link": "prices"}, rivals=rivals), tools)).name == "scroll_to"
    assert await grounded(command("search_web", {"query": "prices"}, probability=0.6, rivals=rivals), tools) is None
