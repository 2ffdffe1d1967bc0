import pytest

from aioverlay.backends.cascade.commands import match
from aioverlay.backends.cascade.numbers import duration
from aioverlay.core.page import Link, Page

LABELS = ["Pricing", "Contact us", "Source licences", "Documentation", "Next", "Getting started", "Sign in", "Node.js"]
PAGE = Page(
    "https://example.com/",
    "Example",
    "# Example\n\nOur opening hours are 9 to 5. See the open source licences. The refund policy is short.\n## Reviews",
    tuple(Link(label, f"https://example.com/{n}") for n, label in enumerate(LABELS)),
)
TOOLS = {
    *("follow_link", "open_url", "search_web", "go_back", "go_forward", "reload"),
    *("switch_tab", "close_tab", "scroll", "find_text", "control_video"),
}

COMMANDS = [
    ("scroll", {"direction": "down"}, "scroll down|Scroll down.|Scroll, down!|Could you scroll down a bit, please?"),
    ("scroll", {"direction": "down"}, "page down|keep scrolling|scroll|Okay, scroll down some more.|go down a little"),
    ("scroll", {"direction": "up"}, "scroll up|Scroll back up.|scroll the page up|move up a bit|Scroll up again"),
    (
        "scroll",
        {"direction": "top"},
        "go to the top|Back to the top.|scroll all the way up|jump to the top of the page",
    ),
    ("scroll", {"direction": "bottom"}, "scroll to the bottom|Go to the end of the page.|scroll all the way down"),
    ("go_back", {}, "go back|Go back.|back|Take me back, please.|go back to the previous page|Can you go back a page?"),
    ("go_forward", {}, "go forward|Forward.|go forward one page|Now go forward again."),
    ("reload", {}, "reload|Refresh the page.|please reload this page|refresh it"),
    ("close_tab", {}, "close this tab|Close the tab.|Would you close the current tab?"),
    ("follow_link", {"link": "pricing"}, "open the pricing link|could you open the pricing link please|open pricing"),
    ("follow_link", {"link": "pricing"}, "Click on pricing.|go to the pricing page|follow the link to pricing"),
    ("follow_link", {"link": "contact"}, "take me to the contact page|Click contact.|open the contact link"),
    ("follow_link", {"link": "sign in"}, "press the sign in button|click sign in"),
    ("follow_link", {"link": "next"}, "next page|go to the next page|click next"),
    ("follow_link", {"link": "Node.js"}, "open Node.js"),
    ("open_url", {"url": "example.org"}, "open example.org|Go to example.org.|visit the site example.org"),
    ("open_url", {"url": "example dot com slash help"}, "Go to example dot com slash help."),
    ("open_url", {"url": "https://a.test/X?y=1"}, "open https://a.test/X?y=1"),
    ("search_web", {"query": "Tide tables"}, "search the web for Tide tables|Look up Tide tables online."),
    ("search_web", {"query": "how to go back"}, "Search online for how to go back.|do a web search for how to go back"),
    (
        "switch_tab",
        {"tab": "recipe"},
        "switch to the recipe tab|Go back to my recipe tab.|open the tab with the recipe",
    ),
    ("switch_tab", {"tab": "next"}, "next tab|Switch tabs.|go to the next tab"),
    ("find_text", {"text": "refund"}, 'find the word refund|highlight refund|find "refund"|Find refund on this page.'),
    ("find_text", {"text": "reviews"}, "scroll down to the reviews section|jump to reviews"),
    ("control_video", {"action": "pause"}, "pause|Pause the video.|stop the video|pause it please"),
    ("control_video", {"action": "play"}, "play|Play the video.|resume|hit play|unpause the video"),
    ("control_video", {"action": "seek", "seconds": 120}, "skip to two minutes|Go to 2:00.|jump to the 2-minute mark"),
    ("control_video", {"action": "seek", "seconds": 0}, "restart the video|go to the start of the video"),
    (
        "control_video",
        {"action": "skip", "seconds": 30},
        "skip ahead 30 seconds|go forward thirty seconds|skip 30 secs",
    ),
    ("control_video", {"action": "skip", "seconds": -10}, "go back ten seconds|Rewind.|rewind the video by 10 seconds"),
]
NOT_COMMANDS = """
how do I go back? | what does reload do? | find the opening hours for me | open source licences? | Open on Sundays?
Can I go back to the free plan? | Should I close this tab? | don't scroll down | Do not close the tab. | open hours
is there a pricing link? | what is the video about? | go back to what you said about refunds | go on | stop | continue
Find the refund policy. | find out who wrote this | highlight the main points | search for the cheapest plan
Find all the dates on this page. | Refresh my memory about the prices. | play devil's advocate | skip the introduction
switch to French | go to the point | tell me about the next tab | forward the email to whom? | back pain remedies?
Google revenue last year? | look up the price | summarise this page | what happens if I click on pricing?
Does the page reload by itself? | open questions? | close reading of the poem, please | go through the steps
When do they open? | take me through the argument | jump to conclusions | thanks | OK | skip it | go ahead | pricing
Can you find the opening hours on this page? | scroll lock key meaning | pause for thought | follow the instructions
Tap on the shoulder, what does that mean?
"""


@pytest.mark.parametrize(
    ("text", "call"), [(text, (name, args)) for name, args, texts in COMMANDS for text in texts.split("|")]
)
def test_a_command_is_matched(text, call):
    assert match(text, PAGE, TOOLS) == call


@pytest.mark.parametrize(
    "text", [text.strip() for line in NOT_COMMANDS.strip().splitlines() for text in line.split("|")]
)
def test_a_question_or_a_request_is_left_to_the_model(text):
    assert match(text, PAGE, TOOLS) is None


def test_only_the_tools_at_hand_are_called():
    assert match("scroll down", PAGE, {"go_back"}) is None
    assert match("go to pricing", None, TOOLS) is None
    assert match("", None, TOOLS) is None


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1:02:03", 3723),
        ("two and a half minutes", 150),
        ("a minute and a half", 90),
        ("half a minute", 30),
        ("one minute twenty", 80),
        ("a minute and 30 seconds", 90),
        ("forty-five seconds", 45),
        ("1.5 minutes", 90),
        ("minute three", 180),
        ("0 seconds", 0),
        ("two", None),
        ("the minutes of the meeting", None),
    ],
)
def test_durations(text, seconds):
    assert duration(text) == seconds
