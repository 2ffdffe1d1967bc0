"""What becomes of a model's JSON."""

import pytest

from aioverlay.answering.extraction import merged, relaxed, settled, verified
from aioverlay.core.errors import AioverlayError
from aioverlay.core.schema import Schema

TEXT = "The tower is 38 metres tall. Call 0131 496 0000."
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}},
    "required": ["name"],
}


async def never(question):
    return False


def test_any_field_may_be_null_while_the_model_writes():
    schema = {
        "type": "object",
        "properties": {
            "kind": {"enum": ["a"]},
            "people": {"type": "array", "items": {"$ref": "#/$defs/p"}, "minItems": 1},
        },
        "$defs": {"p": PERSON},
    }
    loose = Schema(relaxed(schema))
    assert loose.errors({"kind": None, "people": []}) == []
    assert loose.errors({"kind": "a", "people": [{"name": None, "age": None}]}) == []
    assert loose.errors({"kind": "b", "people": []})


def test_a_null_is_kept_or_left_out_or_named():
    nullable = PERSON | {"properties": {"name": {"type": ["string", "null"]}}}
    assert settled({"name": None}, nullable) == {"name": None}
    assert settled({"name": "Ada", "age": None}, PERSON) == {"name": "Ada"}
    with pytest.raises(AioverlayError, match=r"does not give 1\.name,"):
        settled([{"name": "Ada"}, {"name": None, "age": 3}], {"type": "array", "items": PERSON})


async def test_an_address_or_number_that_the_text_lacks_is_dropped():
    value = {"phone": "(0131) 496-0000", "fax": "1234567890", "emails": ["info@example.com"], "note": ""}
    assert await verified(value, {}, TEXT, never) == {
        "phone": "(0131) 496-0000",
        "fax": None,
        "emails": [],
        "note": None,
    }


async def test_only_a_value_that_is_not_in_the_text_s_words_is_questioned():
    asked = []

    async def is_absent(question):
        asked.append(question)
        return "architect" in question

    found = await verified({"metres": 38, "heightInFeet": 125, "architect": "A. Builder"}, {}, TEXT, is_absent)
    assert found == {"metres": 38, "heightInFeet": 125, "architect": None}
    assert asked == ["What is the height in feet?", "What is the architect?"]


def test_merging_keeps_a_later_value_over_an_empty_one_and_keeps_equal_rows():
    first, second = {"n": 0, "rows": [{"a": 1}], "names": ["x"]}, {"n": 42, "rows": [{"a": 1}], "names": ["x", "y"]}
    assert merged(first, second, {}) == {"n": 42, "rows": [{"a": 1}, {"a": 1}], "names": ["x", "y"]}
    assert merged({"n": 0}, {"n": None}, {}) == {"n": 0}
