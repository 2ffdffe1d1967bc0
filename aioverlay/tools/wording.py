"""The English words that the tools know. `translation` adds those of the user's language."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("the a an my")
FILLERS = ARTICLES | _words("of to for and in on with")
SPOKEN_MARKS = _words("at dot dash hyphen underscore slash")
ORDINALS = ("first", "second", "third", "fourth", "fifth")

# What people add to a label to say which kind of thing they mean.
KINDS = _words("button link field box bar checkbox menu dropdown list option input section heading part")
# What people call the sending of a form, whatever its button says, and what they may add to that.
SENDING = _words("submit send enter return go search")
SENT = _words("form it this that key button off")
# What they call a ticked box and an empty one.
TICKED = _words("yes on true tick ticked check checked")
UNTICKED = _words("no off false untick unticked uncheck unchecked")
# Phrases that ask for each. The longest that was said counts, and of two as long, the one for an empty box.
TICKING = (
    "tick, ticked, check, checked, mark, select, choose, pick, enable, activate, add, include, accept, "
    "turn on, switch on, toggle on, put on, set on, tick off, check off, opt in"
)
UNTICKING = (
    "untick, unticked, uncheck, unchecked, unmark, deselect, unselect, disable, deactivate, clear, remove, drop, "
    "exclude, cancel, off, rid, turn off, switch off, toggle off, take off, take out, remove on, rid on, opt out"
)

# Words without which the user has not asked for something, though they may have spoken of it.
PRESSING = _words(
    "click press tap hit push tick untick check uncheck toggle turn switch select choose pick open expand "
    "collapse activate enable disable mark deselect"
)
ACTING = PRESSING | _words("set change type enter write put fill insert add replace search submit send follow")
GOING = _words(
    "go goto follow visit take show bring see view look navigate head jump hop load pull get browse back link result"
)
JOINING = _words("and then")
LOOKING = ("look at", "you see", "screenshot", "screen", "picture", "image", "photo", "chart", "graph", "diagram")
ADDING = _words("add bring compare compared comparison versus vs difference differ tab page one")
OTHER_TAB = _words("other both two next")
LAST_PAGE = _words("last previous earlier before")
# What may come before a request.
LEAD_INS = _words("please now ok okay yes then and so just can could would will you go ahead lets")

# Words that turn a request into its opposite, or into a question about it.
DENYING = _words("not dont never without avoid nicht kein nie pas jamais non nao nunca mai niet geen nooit")
DOUBTING = DENYING | _words("what whats why how if whether should which where when who does did")

# What a search engine says when it takes us for a program.
CHALLENGING = _words("captcha robot robots bot bots human challenge")
