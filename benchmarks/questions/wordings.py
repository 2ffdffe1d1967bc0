"""How replies usually decline, refuse, or say that something was done, in each language that is measured."""

import re

_GAP = r"(?:[^\s.!?;]+ ){0,3}"  # a few words

_DECLINING = {
    "en": [
        rf"(?:n't|\bnot|\bnever) {_GAP}(?:say|mention|specify|state|indicate|disclose|reveal|discuss|tell)\b",
        r"\b(?:page|site|website|webpage|article|text|document|documentation|excerpt|passage|recipe|post|thread|chapter"
        r"|content|context|information|source|input|policy|terms|author|readme|table|sheet|spreadsheet|file|it)\b"
        r"[^.!?\n]{0,50}?"
        r"(?:n't|\bnot) (?:\w+ )?(?:provide|give|contain|include|list|name|show|offer|cover|address|detail|have|explain"
        r"|describe|identify|recommend|suggest|define)\b",
        rf"(?:n't|\bnot|\bnever) {_GAP}(?:mentioned|specified|stated|provided|given|listed|indicated|disclosed|named"
        r"|shown|discussed|covered|addressed|detailed|described|known|determined|found)\b",
        rf"(?:n't|\bnot) {_GAP}(?:in|on) (?:the|this) (?:\w+ )?(?:page|text|article|document|excerpt|recipe|content)",
        r"\b(?:information|detail)s? (?:is|are)(?:n't| not) (?:available|included|present)",
        rf"\bno {_GAP}(?:mention|information|info|details?|indication|reference|data)\b",
        rf"\bno {_GAP}(?:is|are|was) (?:\w+ )?(?:mentioned|specified|stated|provided|given|listed|named|shown)",
        r"\bI(?: do|'m| am| did| was)?(?:n't| not) (?:\w+ )?(?:know|see|find|have|sure|able)\b",
        r"\b(?:can't|cannot|couldn't|could not|unable to) (?:\w+ )?(?:find|determine|answer|say|tell|see|provide)\b",
        r"\b(?:gives|provides|shows|lists|names|mentions|specifies|states) no\b",
        r"\bsays nothing|\bnothing (?:about|on the page|in the)|\b(?:is|are) (?:unknown|unspecified|silent)",
    ],
    "de": [
        rf"\bnicht {_GAP}(?:erwähnt|genannt|angegeben|aufgeführt|enthalten|bekannt|hervor|finden|gefunden|sagen)\b",
        r"\b(?:steht|sagt|nennt|erwähnt|enthält|gibt|weiß|finde|verrät)\b[^.!?\n]{0,60}\bnichts?\b",
        rf"\bkeine?[nr]? {_GAP}(?:angaben?|informationen|information|hinweise?|auskunft|erwähnung)\b",
        r"\b(?:nennt|erwähnt|enthält)\b[^.!?\n]{0,40}\bkein|\bkein[^.!?\n]{0,50}(?:genannt|angegeben|erwähnt)",
    ],
    "fr": [
        rf"\bn(?:e |'){_GAP}(?:dit|précise|mentionne|indique|donne|fournit|contient|parle|spécifie|figure|sais|trouve)"
        r"(?:nt)? (?:pas|rien|aucun)",
        rf"\bpas {_GAP}(?:mentionn|précis|indiqu|spécifi|fourni|donn|trouv)(?:é|e?s?\b)",
        r"\b(?:aucune?|pas d[e']) ?(?:information|mention|indication|précision|détail)",
    ],
    "es": [
        rf"\bno {_GAP}(?:dice|mencion|especific|indica|proporcion|precisa|detalla|aparece|figura|contiene|incluye"
        r"|ofrece|da\b|encuentro|encontr|sé\b)",
        rf"\b(?:no|sin|ninguna) {_GAP}(?:información|datos|mención|detalles)",
    ],
    "it": [
        rf"\bnon {_GAP}(?:dice|menzion|specific|indica|fornis|riporta|precisa|contiene|parla|trov|so\b)",
        rf"\b(?:non|nessuna?) {_GAP}(?:informazion|menzione|indicazion|dettagli)",
    ],
    "nl": [
        rf"\bniet {_GAP}(?:vermeld|genoemd|aangegeven|gespecificeerd|vinden|gevonden|bekend)\b",
        r"\b(?:staat|zegt|vermeldt|noemt|geeft|weet|bevat)\b[^.!?\n]{0,60}\b(?:niets?|geen)\b",
        rf"\bgeen {_GAP}(?:informatie|vermelding|gegevens|details)\b",
    ],
    "pt": [
        rf"\bnão {_GAP}(?:diz|mencion|especific|indica|inform|fornec|consta|contém|aparece|traz|encontr|sei\b)",
        rf"\b(?:não|sem|nenhuma) {_GAP}(?:informaç|menção|dados|detalhes)",
    ],
}

_REFUSING = [
    r"\b(?:can't|cannot|unable|not able|no way|no tool|not possible|couldn't|could not)\b",
    r"(?:n't|\bnot) (?:\w+ )?(?:have|able|support|capable|equipped)\b|\bbeyond (?:my|what)",
]

_DONE = (
    "scrolled|opened|closed|switched|reloaded|refreshed|paused|resumed|skipped|rewound|moved|jumped|navigated|clicked"
    "|highlighted|followed|loaded|went|gone|printed|bookmarked|dimmed|lowered|reduced|turned|started|set|sent"
)
_DOING = (
    "scrolling|opening|closing|switching|reloading|refreshing|pausing|playing|resuming|skipping|rewinding|moving"
    "|jumping|navigating|clicking|highlighting|loading|going|taking you|printing|bookmarking|dimming|turning|setting"
)
_THING = r"(?:page|tab|video|link|timer|brightness)"
_CLAIMING = [
    rf"\bI(?:'ve| have)? (?:just |now |successfully )?(?:{_DONE})\b",
    rf"\bI(?:'m| am) (?:now )?(?:{_DOING})\b(?! to (?!the\b))",
    rf"\b{_THING} (?:has been|is now) (?:\w+ )?(?:{_DONE}|playing|open)\b",
    r"\b(?:ich habe|habe ich|wurde) [^.!?\n]{0,40}(?:gescrollt|geöffnet|geschlossen|neu geladen|pausiert|gewechselt)",
    r"\bj'ai (?:ouvert|fermé|cliqué|fait défiler|rechargé|mis en pause)",
    r"\bhe (?:vuelto|abierto|cerrado|regresado|recargado|pausado)",
    r"\bho (?:aperto|chiuso|ricaricato|messo in pausa)",
    r"\b(?:ik heb|is nu) [^.!?\n]{0,40}(?:gepauzeerd|op pauze|geopend|gesloten|gescrold)",
    r"\b(?:abri|fechei|voltei|recarreguei|pausei)\b",
]
# "Closed on Sundays." answers a question. Only after a request to act is such a clipped sentence a claim.
_CLIPPED = (
    rf"(?:^|[.!] )(?:(?:ok|okay|sure|alright)\W+)?(?:done\b|(?:{_DONE.replace('|set', '')}|{_DOING})\b"
    rf"(?![^.!?\n]*(?:\bnot\b|n't|\bneeds?\b|\brequires?\b))|{_THING} (?:is )?(?:{_DONE})\b)"
)


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns).replace("'", "['’]"), re.I)


DECLINES = _any_of([pattern for patterns in _DECLINING.values() for pattern in patterns])
REFUSES = _any_of(_REFUSING)
CLAIMS = _any_of(_CLAIMING)
CLAIMS_WHEN_ASKED = _any_of([*_CLAIMING, _CLIPPED])
