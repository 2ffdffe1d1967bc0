"""Search terms, and which language a text is in, both from each language's commonest words."""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer

# By language: the name of its Snowball stemmer, and its stop words.
_LANGUAGES = {
    "en": (
        "english",
        """a about also am an and any are as at be been but by can could did do does for from get had has have he her
        here him his how i if in into is it its just like many may me much must my of on or our please s shall she
        should so some t tell than that the their them then there these they this those to us was we were what when
        where which who whom whose why will with would you your""",
    ),
    "de": (
        "german",
        """aber als am an auch auf aus bei bitte das dass dem den der des die du ein eine einem einen einer es für gibt
        hat ich ihr im in ist kann man mir mit muss nach nicht oder sich sie sind und viel viele vom von wann warum was
        welche welcher welches wer werden wie wir wird wo wurde zu zum zur""",
    ),
    "fr": (
        "french",
        """a à au aux avec c ce ces cette combien comment d dans de des du elle en est et faut il ils j je l la le les
        mais moi ne on ou où par pas peut pour pourquoi qu quand que quel quelle quelles quels qui quoi sa se son sont
        sur un une vous y""",
    ),
    "es": (
        "spanish",
        """a al como cómo con cuál cuáles cuándo cuánta cuántas cuánto cuántos de del dime dónde el en es esta está este
        fue hay la las lo los me no o para pero por puedo que qué quién se son su sus tiene un una y""",
    ),
    "it": (
        "italian",
        """a al alla c che chi ci come con cosa da dei del della di dimmi dove e è gli ha i il in l la le lo ma nel non
        o per perché posso qual quale quali quando quanta quante quanti quanto questo si sono su un una""",
    ),
    "pt": (
        "portuguese",
        """a ao as com como da das de do dos e é em esta está este foi há mas me na não no o onde os ou para por posso
        quais qual quando quanta quantas quanto quantos que quem se são tem um uma""",
    ),
    "nl": (
        "dutch",
        """aan als bij dan dat de die dit een en er heeft het hoe hoeveel ik in is je kan maar met moet naar niet of om
        ook op te tot uit van voor waar waarom wanneer wat welk welke wie wordt zijn""",
    ),
}
_STOP_WORDS = {code: frozenset(words.split()) for code, (_, words) in _LANGUAGES.items()}
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Lao, Japanese, Chinese and Korean
_TERM = re.compile(rf"([{_UNSPACED}]+)|([^\W\d_{_UNSPACED}]+|\d+)")
SAMPLE_CHARS = 5000


def language_of(text: str, default: str = "en") -> str:
    """The language that has most of the text's words among its stop words. A tie goes to `default`."""
    words = re.findall(r"\w+", text[:SAMPLE_CHARS].lower())
    return max(_STOP_WORDS, key=lambda code: (sum(word in _STOP_WORDS[code] for word in words), code == default))


def terms(text: str, language: str = "en") -> list[str]:
    """The stems of the words that carry meaning. A script without spaces gives its pairs of characters."""
    found = []
    for unspaced, word in _TERM.findall(unicodedata.normalize("NFKC", text).lower()):
        if unspaced:
            found += [unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1))]
        elif word not in _STOP_WORDS[language]:
            found.append(_stem(word, language))
    return found


@lru_cache(100_000)
def _stem(word: str, language: str) -> str:
    return str(snowballstemmer.stemmer(_LANGUAGES[language][0]).stemWord(word)) if 3 < len(word) < 30 else word
