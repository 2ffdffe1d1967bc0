"""The small Flan-T5, as converted."""

import pytest

from aioverlay.engines.reader import Reader
from aioverlay.models import catalog, loading

TEXT = "The mill was built in 1874 by Thomas Reed. It is closed on Sundays."


@pytest.fixture
async def reader():
    return await loading.load(catalog.SMALL_READER, Reader)


async def test_it_finds_an_answer_and_knows_when_there_is_none(reader):
    found, missing = [
        await reader.find(question, TEXT) for question in ("Who built the mill?", "How tall is the cafe?")
    ]
    assert found.words == "Thomas Reed" and found.chance > 0.9 and found.margin > 0 > missing.margin


async def test_it_tells_yes_from_no(reader):
    assert (
        await reader.decide("Is it closed on Sundays?", TEXT) > 0 > await reader.decide("Is it open on Sundays?", TEXT)
    )


async def test_input_past_its_window_is_no_error(reader):
    found = await reader.find("word " * 2000 + "Who built the mill?", TEXT + " x1y2z3" * 2000)
    assert -20 < found.margin < 20
