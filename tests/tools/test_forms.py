"""Clicking, typing and choosing, in real Chromium."""

from tests.support.chromium import until
from tests.support.web import html

BOOKING = """<form action=/done>
<label>Full name <input name=who required></label>
<label for=mail>Email address</label><input id=mail name=mail type=email>
<label>Room <select name=room><option>Single<option>Double<option>Double deluxe<option disabled>Suite</select></label>
<fieldset><legend>Breakfast</legend>
<label><input type=radio name=food value=c>Continental</label><label><input type=radio name=food value=f>Full</label>
</fieldset>
<label><input type=checkbox name=news>Send me news</label>
<label>Arrival <input type=date name=day></label>
<button>Book now</button></form>"""

SHADOW_APP = """<x-app id=app></x-app><script>
const root = app.attachShadow({mode: 'open'});
root.innerHTML = `<input placeholder="New task"><div role=button>Add task</div><ul></ul>`;
let draft = '';
root.querySelector('input').addEventListener('input', (e) => { if (e.isTrusted) draft = e.target.value });
root.querySelector('div').addEventListener('pointerup', (e) => {
  if (e.isTrusted) root.querySelector('ul').append(Object.assign(document.createElement('li'), {innerText: draft}));
});
</script>"""

DRAWN_MENU = """<div role=combobox aria-label=Colour id=menu tabindex=0>None</div><div id=list></div><script>
menu.onclick = () => list.innerHTML = ['Red', 'Green'].map((c) => `<div role=option>${c}</div>`).join('');
list.onclick = (e) => { menu.innerText = e.target.innerText; list.innerHTML = '' };
</script>"""


async def test_a_search_form_is_filled_and_sent(showing, web):
    talk = await showing("<form action=/search><input type=search name=q placeholder='Search recipes'></form>")
    calls = ("type_text", {"target": "search box", "text": "fish pie"}), ("click", {"target": "submit"})
    typed, sent = await talk.calls("Type fish pie in the search box and submit it.", *calls)
    assert typed.text == "Typed fish pie in Search recipes."
    assert sent.text.startswith("Pressed Enter in Search recipes, which opened Results.\n")
    assert "/search?q=fish+pie" in web.paths and not talk.asked


async def test_a_form_of_several_fields(showing, web):
    web.add("/done", html("Booked", "<p>Thank you."))
    talk = await showing(BOOKING)
    said = await talk.says("Book now.", "click", target="book")
    assert said == "Clicked Book now, but the form was not sent, since Full name is not filled in."
    assert (
        await talk.says("My name is Zoë Ng.", "type_text", target="name", text="Zoë Ng") == "Typed Zoë Ng in Full name."
    )
    assert (
        await talk.call("My email is zoe at site dot test", "type_text", target="e-mail", text="zoe at site dot test")
    ).ok
    assert await talk.says("Pick double.", "select_option", target="rooms", option="double") == "Chose Double for Room."
    assert "has no option called Suite" in await talk.says(
        "Pick suite.", "select_option", target="Room", option="Suite"
    )
    assert await talk.says("Full breakfast.", "select_option", target="breakfast", option="full") == "Chose Full."
    assert await talk.says("Tick send me news.", "click", target="news checkbox") == "Ticked Send me news."
    assert not talk.asked
    talk.agrees = True
    assert "2030-12-31" in await talk.says("Arrival is soon.", "type_text", target="arrival", text="soon")
    assert (await talk.call("Arrival is on May Day.", "type_text", target="arrival", text="2031-05-01")).ok
    assert talk.asked == ['Type "2031-05-01" in "Arrival"?']
    assert await talk.says("Send it.", "click", target="send") == "Clicked Book now, which opened Booked."
    assert "/done?who=Zo%C3%AB+Ng&mail=zoe%40site.test&room=Double&food=f&news=on&day=2031-05-01" in web.paths


async def test_a_box_or_switch_that_is_already_as_wanted_is_left_alone(showing):
    talk = await showing("""<label><input type=checkbox id=news>Newsletter</label><div role=switch aria-checked=true
        id=dark onclick="this.ariaChecked = this.ariaChecked != 'true'">Dark mode</div>""")
    for said, args, result, states in [
        ("Untick the newsletter.", {"target": "newsletter"}, "Newsletter is already off.", [False, "true"]),
        ("Tick the newsletter.", {"target": "newsletter"}, "Ticked Newsletter.", [True, "true"]),
        ("Tick the newsletter.", {"target": "newsletter"}, "Newsletter is already on.", [True, "true"]),
        ("Turn dark mode on.", {"target": "dark mode"}, "Dark mode is already on.", [True, "true"]),
        ("Toggle dark mode.", {"target": "dark mode"}, "Unticked Dark mode.", [True, "false"]),
        ("Too gloomy.", {"target": "dark mode", "ticked": False}, "Dark mode is already off.", [True, "false"]),
        ("Schalte bitte den Dark mode aus.", {"target": "Dark mode"}, "Dark mode ist schon aus.", [True, "false"]),
    ]:
        assert await talk.says(said, "click", **args) == result
        assert talk.run("[news.checked, dark.ariaChecked]") == states
    said = await talk.says("Turn off the dark mode.", "select_option", target="option", option="dark mode")
    assert said == "Dark mode is already off." and not talk.asked


async def test_a_script_driven_page_in_a_shadow_root_gets_trusted_events(showing):
    talk = await showing(SHADOW_APP)
    assert (await talk.call("Type buy milk.", "type_text", target="task", text="buy milk")).ok
    assert await talk.says("Add task.", "click", target="add task") == 'Clicked Add task. The page now says "buy milk"'
    assert not talk.asked


async def test_a_menu_that_a_script_draws(showing):
    talk = await showing(DRAWN_MENU)
    assert await talk.says("Pick green.", "select_option", target="color", option="green") == "Chose Green for Colour."
    assert talk.run("menu.innerText") == "Green"


async def test_the_result_says_what_really_happened(showing):
    talk = await showing(
        """<button>Idle</button><button disabled>Pay</button>
        <input aria-label=Digits oninput="value = value.replace(/\\D/g, '')"><input aria-label=Fixed readonly>
        <div style="position: relative"><button onclick="hit = 1">Under</button>
        <div style="position: absolute; inset: 0"></div></div>"""
    )
    assert await talk.says("Click idle.", "click", target="Idle") == "Clicked Idle, but I saw no change on the page."
    assert await talk.says("Click pay.", "click", target="Pay") == "Pay is disabled."
    assert "covering" in await talk.says("Click under.", "click", target="Under") and not talk.run("window.hit")
    assert await talk.says("Type abc.", "type_text", target="Digits", text="abc") == "Digits did not take abc."
    assert (await talk.says("Type 1a.", "type_text", target="Digits", text="1a")).endswith("but the page changed it.")
    assert await talk.says("Type abc.", "type_text", target="Fixed", text="abc") == "That field does not take typing."
    assert await talk.says("Click go on.", "click", target="Onward") == (
        "There is no button or link called Onward on this page."
    )


async def test_an_ambiguous_name_gets_a_question(showing):
    row = "<li>{0} <button onclick=\"gone.push('{0}')\">Remove</button>".format
    talk = await showing(
        f"<script>gone = []</script><ul>{row('Tea')}{row('Milk')}</ul>"
        "<input aria-label='First name'><input aria-label='Last name'>"
    )
    assert await talk.says("Remove.", "click", target="remove") == (
        "Which do you mean: Remove under Tea or Remove under Milk?"
    )
    assert await talk.says("Type Al.", "type_text", target="name", text="Al") == (
        "Which do you mean: First name or Last name?"
    )
    await talk.call("Remove the milk.", "click", target="remove milk")
    await talk.call("Click the first remove.", "click", target="first remove")
    assert talk.run("gone") == ["Milk", "Tea"]


async def test_secrets_are_never_filled_and_no_contents_reach_the_model(showing):
    talk = await showing(
        """<input aria-label=Word type=password><input aria-label=Number autocomplete=cc-number>
        <input aria-label=Code name=cardCvv><input aria-label=Note value=private-words>"""
    )
    talk.agrees = True
    for target in ("Word", "Number", "Code"):
        assert "never fill" in await talk.says("Type 1234.", "type_text", target=target, text="1234")
    assert talk.run("[...document.querySelectorAll('input')].map((each) => each.value)")[:3] == ["", "", ""]
    assert '- field "Note"; filled' in (await talk.call("What is here?", "read_page")).text
    assert "private-words" not in talk.uploaded


async def test_a_dialog_is_read_and_answered(showing):
    talk = await showing("<button onclick=\"if (confirm('Sure?')) this.after('Deleted')\">Delete</button>")
    shown = 'The page is showing the message "Sure?" and waits for OK or Cancel.'
    assert await talk.says("Click delete.", "click", target="Delete") == f"Clicked Delete. {shown}"
    assert await talk.says("Down.", "scroll", direction="down") == shown
    assert (await talk.says("Click OK.", "click", target="OK")).startswith("Clicked OK.")
    await until(lambda: "Deleted" in talk.conversation.page.text)


async def test_an_alert_does_not_stall_the_reading(showing):
    talk = await showing("")
    talk.run("setTimeout(() => alert('Time is up'))")
    await until(lambda: "Time is up" in talk.conversation.page.text)
    text = (await talk.call("What does it say?", "read_page")).text
    assert "Time is up" in text and "A page." in text
    assert (await talk.call("Press OK.", "click", target="ok")).ok
    await until(lambda: "Time is up" not in talk.conversation.page.text)


async def test_headings_matches_and_links(showing):
    gap = "<div style='height: 200vh'></div>"
    talk = await showing(f"<p>One egg.{gap}<h2 id=m>The method</h2><p>Two eggs. <a href=/pricing>Prices</a>{gap}")
    assert await talk.says("Go.", "scroll_to", heading="methods section") == "Scrolled to The method."
    assert abs(talk.run("m.getBoundingClientRect().top")) < 2
    assert await talk.says("Go.", "scroll_to", heading="method") == "The method is already in view."
    assert await talk.says("Go.", "scroll_to", heading="reviews") == "I could not find reviews on this page."
    assert await talk.says("Next.", "next_match") == "Tell me what to find first."
    assert await talk.says("Find.", "find_text", text="egg") == "Found egg twice, and highlighted it."
    assert await talk.says("Next.", "next_match") == "Match 2 of 2: Two eggs. Prices"
    assert talk.run("getSelection().anchorNode.data") == "Two eggs. "
    assert await talk.says("Links?", "list_links") == "This page has 1 link: Prices."


async def test_a_field_without_a_label_goes_by_the_words_beside_it(showing):
    talk = await showing("<table><tr><td>Phone:<td><input id=phone placeholder='Such as 555'></table>")
    assert (await talk.call("Type 123.", "type_text", target="phone", text="123")).ok
    assert talk.run("phone.value") == "123"
