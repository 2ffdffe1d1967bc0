"""English words that show the shape of a sentence."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


QUESTION_WORDS = word_set("what what's when when's where where's which who who's whom whose why how how's")
AUXILIARIES = word_set(
    "am is are was were do does did has have had can could will would shall should may might must "
    "isn't aren't wasn't don't doesn't didn't can't won't"
)
PREPOSITIONS = word_set(
    "about after against among as at before between by during for from in into near of on onto per since than "
    "through to towards under until upon via with within without"
)
CONJUNCTIONS = word_set("and or but because if although unless whether while")
DETERMINERS = word_set("a an the my your our their its every")

BEGINS_PHRASE = AUXILIARIES | PREPOSITIONS - {"of"} | CONJUNCTIONS | word_set("that which who when where")
NEEDS_MORE = DETERMINERS | PREPOSITIONS | CONJUNCTIONS | word_set("very his her not")
