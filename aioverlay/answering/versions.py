"""What differs between two versions of a document. A small model that has read both still cannot find it."""

from aioverlay.answering.passages import with_labelled_rows
from aioverlay.core.page import Page
from aioverlay.language.sentences import sentences

MOST_CHANGED = 0.6  # of the two texts; with more, they are different documents
LONGEST = 1_000_000  # characters


def differences(first: Page, second: Page) -> str:
    """The sentences and rows that only one of them has. Nothing, unless they have much in common."""
    if max(len(first.main_text), len(second.main_text)) > LONGEST:
        return ""
    mine, theirs = _units(first), _units(second)
    own = [[unit for unit in mine if unit not in theirs], [unit for unit in theirs if unit not in mine]]
    if sum(map(len, own[0] + own[1])) > MOST_CHANGED * sum(map(len, [*mine, *theirs])):
        return ""
    return "\n\n".join(
        "\n- ".join([f"Only in {page.label}:", *(units or ["nothing"])])
        for page, units in zip((first, second), own, strict=True)
    )


def _units(page: Page) -> dict[str, None]:
    """An item of a list stays whole, since its first sentence may be all that says what the rest is about."""
    units: list[str] = []
    for line in with_labelled_rows(page.main_text).split("\n"):
        units += [line.strip()[2:]] if line.lstrip().startswith(("- ", "* ")) else sentences(line)
    return dict.fromkeys(" ".join(unit.split()) for unit in units if any(map(str.isalpha, unit)))
