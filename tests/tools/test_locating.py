"""The page settles a command's arguments, and which of two close commands was meant."""

from aioverlay.answering.actions import grounded, on_the_page
from aioverlay.answering.intents import Intent, Intents
from aioverlay.answering.intents.slots import Guess
from aioverlay.models.loading import load_embedder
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


async def named(talk, request):
    mentioned = next(tool.mentioned for tool in talk.conversation.tools if tool.mentioned)
    return [(each.tool, *each.arguments.values()) for each in await mentioned(request.split())]


SHOP = """<h2>Where to moor</h2><label>Voucher <input></label><button>Apply voucher</button>
<label>Pick-up day <select><option>Monday<option>Friday</select></label>
<label>Guests <select><option>1<option>2</select></label>
<label><input type=checkbox>Email news</label><label><input type=checkbox>Email receipts</label>
<a href=/pricing>Pricing and plans</a>"""


async def test_the_things_that_a_request_names(showing):
    talk = await showing(SHOP)
    await talk.calls("Hello.")
    assert await named(talk, "pick up day firday") == [("select_option", "Pick-up day", "Friday")]
    assert await named(talk, "now apply the voucher") == [("click", "Apply voucher")]
    assert await named(talk, "the bit on mooring") == [("scroll_to", "Where to moor")]
    assert await named(talk, "two guests") == [("select_option", "Guests", "2")]
    assert await named(talk, "where is that one") == []
    assert await named(talk, "tick email") == [("click", "email")]
    assert await named(talk, "open pricing") == [("follow_link", "pricing")]


async def test_the_words_around_a_name_tell_an_order_from_a_question(showing):
    talk, intents = await showing(SHOP), Intents((await load_embedder()).embed)
    await talk.calls("Hello.")

    async def order(request):
        found, clear = await on_the_page(request, intents.of(request), talk.conversation.tools, intents)
        return found and (found.arguments, clear)

    assert await order("I'm off on Friday, so pick that") == ({"target": "Pick-up day", "option": "Friday"}, True)
    assert await order("voucher HALF50") == ({"target": "Voucher", "text": "HALF50"}, True)
    for question in ("is Friday any cheaper", "tell me when the voucher expires", "Why would I apply the voucher?"):
        assert await order(question) is None
