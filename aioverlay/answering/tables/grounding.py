"""Holds a query's conditions to the question, since a small model may add one of its own or leave one out."""

from collections.abc import Callable
from typing import Any

from anyascii import anyascii

from aioverlay.answering.tables.query import ANY, CONDITION, SUMMING, QueryError
from aioverlay.answering.tables.table import Table
from aioverlay.core.text import words
from aioverlay.language import languages
from aioverlay.language.terms import language_of, terms

SHORTEST_QUESTION = 5  # words; a shorter one leans on the last
CODE_CHARS = 3  # A value as short as "F" or "yes" is implied by a question, and seldom named in it.
RELATED = 0.13  # the least cosine similarity between a question and a value that it means in other words
WILDCARDS = ("all", "any", "*", "%")
MOST_VALUES = 500  # of a column, that a question is searched for


def leans_back(question: str) -> bool:
    """Whether it may need the last exchange. Given that for no reason, a model carries its conditions over."""
    said, known = words(question), languages.get(language_of(question)).words
    return len(said) < SHORTEST_QUESTION or said[0] in known.conjunctions or not known.pointing.isdisjoint(said)


def grounded(
    written: dict[str, Any], table: Table, question: str, earlier: str, likeness: Callable[[str], float]
) -> dict[str, Any]:
    """Without the values that the user neither said nor meant. It gains those that the question names.

    `likeness` is a value's similarity in meaning to the question. Raises QueryError if no condition is left.
    """
    language = language_of(question)
    asked, said = set(terms(anyascii(question), language)), set(terms(anyascii(f"{earlier} {question}"), language))

    def is_meant(condition: str) -> bool:
        match = CONDITION.fullmatch(condition)
        value = match[3].strip("'%") if match and match[3].startswith("'") else ""
        if len(value) <= CODE_CHARS or value.lower() in ("true", "false") or not any(map(str.isalpha, value)):
            return True
        return not said.isdisjoint(terms(anyascii(value), language)) or likeness(value) > RELATED

    conditions = [_placed(each, table, said) for each in written.get("where", []) if not _is_wildcard(each, table)]
    named = _named(table, asked, language)
    kept = [each for each in conditions if is_meant(each) and not _is_idle(each, conditions, named)]
    if earlier and named:  # A follow-up's own value takes the place of the last question's.
        kept = [each for each in kept if not _is_replaced(each, table, named, asked, language)]
    grouped, is_total = written.get("group_by", ""), written["select"].startswith(SUMMING)
    used = set(terms(anyascii(" ".join([written["select"], grouped, *kept])), language))
    missed = {value: keys for value, keys in named.items() if used.isdisjoint(terms(anyascii(value), language))}
    if is_total and not earlier:
        missed = {value: keys for value, keys in missed.items() if keys != [grouped]}
    elif missed:
        kept = [each for each in kept if not _is_replaced(each, table, missed, asked, language)]
    kept += [f"{keys[0] if len(keys) == 1 else ANY} = '{value}'" for value, keys in missed.items()]
    if conditions and not kept:
        raise QueryError
    return written | {"where": kept}


def _is_wildcard(condition: str, table: Table) -> bool:
    """A model may write `month = 'all'` where it means no condition."""
    match = CONDITION.fullmatch(condition)
    if not (match and match[2] == "=" and (value := match[3].strip("'").lower()) in WILDCARDS):
        return False
    return not any(cell.lower() == value for row in table.rows for cell in row.cells)


def _is_idle(condition: str, others: list[str], named: dict[str, list[str]]) -> bool:
    """Whether it rules out a named value in a column that must equal another anyway. The two are to be compared."""
    match = CONDITION.fullmatch(condition)
    keys = named.get(match[3].strip("'"), []) if match and match[2] == "!=" else []
    return any(each.startswith(f"{key} = ") for each in others for key in keys)


def _named(table: Table, said: set[str], language: str) -> dict[str, list[str]]:
    """The values whose every term was said, each with the columns that have it."""
    named: dict[str, list[str]] = {}
    for key, column in table.columns.items():
        values = {row.cells[column.at] for row in table.rows} if column.kind == "text" else set()
        for value in sorted(values) if len(values) <= MOST_VALUES else ():
            if len(value) > CODE_CHARS and (own := set(terms(anyascii(value), language))) and own <= said:
                named.setdefault(value, []).append(key)
    return named


def _is_replaced(condition: str, table: Table, named: dict[str, list[str]], asked: set[str], language: str) -> bool:
    """Whether it is on a column whose value is named, or compares two columns, with an operand that was not said."""
    if not (match := CONDITION.fullmatch(condition)):
        return False
    is_rival = match[3] in table.columns or any(match[1] in keys for keys in named.values())
    return is_rival and not set(terms(anyascii(match[3].replace("_", " ")), language)) <= asked


def _placed(condition: str, table: Table, said: set[str]) -> str:
    """A value that several columns have, as a name has in a rota, is looked for in the one that the user named."""
    match = CONDITION.fullmatch(condition)
    if not (match and match[2] == "=" and match[1] in table.columns and any(map(str.isalpha, match[3]))):
        return condition
    value = match[3].strip("'")
    having = [key for key, column in table.columns.items() if any(row.cells[column.at] == value for row in table.rows)]

    def share(key: str) -> float:
        """Of the key's words that were said. "tue" is said in "Tuesday"."""
        parts = terms(key)
        return sum(any(word.startswith(part) for word in said) for part in parts) / max(1, len(parts))

    if len(having) < 2 or share(match[1]):
        return condition
    if share(best := max(having, key=share)):
        return f"{best} = {match[3]}"
    return f"{ANY} = {match[3]}" if len(having) > 2 and len(value) > CODE_CHARS else condition
