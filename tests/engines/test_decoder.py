"""The decode loop's short cuts change its speed, never its result."""

import numpy as np
import pytest

from aioverlay.engines import prefix_cache
from aioverlay.engines.decoder import Decoder, continuation, prompt_lookup
from aioverlay.models import catalog, loading, store

PROMPT = [504, 8603, 314, 216, 35, 40, 9993, 6554, 30, 378, 8603, 314] * 2


@pytest.fixture
async def decoder():
    await loading.ensure([catalog.SMALL])
    return Decoder(store.folder(catalog.SMALL))


def generate(decoder, draft, count=20):
    tokens, runs = [], 0
    for step in decoder.steps(PROMPT, lambda logits: int(logits.argmax()), draft):
        tokens, runs = tokens + step, runs + 1
        if len(tokens) >= count:
            return tokens[:count], runs


def test_drafts_save_runs_and_change_nothing(decoder):
    plain, runs = generate(decoder, lambda ids: [])
    drafted, fewer = generate(decoder, lambda ids: prompt_lookup(ids, 6))
    assert drafted == plain == generate(decoder, lambda ids: [7, 7, 7])[0]
    assert fewer < runs


def test_a_draft_follows_the_longest_match_and_is_as_long():
    assert prompt_lookup([1, 2, 3, 4, 5, 6, 9, 3, 7, 1, 2, 3], 8) == [4, 5, 6]
    assert prompt_lookup([1, 2, 3, 4, 5, 6, 9, 3, 7, 1, 2, 3], 2) == [4, 5]
    assert prompt_lookup([3, 4, 9, 3, 7, 8, 3], 8) == [7]
    assert prompt_lookup([1, 2, 3], 8) == prompt_lookup([1], 8) == []
    assert prompt_lookup([5, 5], 8) == [5]


def test_a_fork_has_a_cache_of_its_own(decoder):
    decoder.feed(PROMPT)
    expected = decoder.cache[:, :, :, : len(PROMPT)].copy()
    decoder.fork().feed([1, 2, 3])
    assert decoder.ids == PROMPT and np.array_equal(decoder.cache[:, :, :, : len(PROMPT)], expected)


def test_the_cache_survives_growing(decoder):
    """The last token is read alone both times, since a run of another length rounds differently."""
    decoder.feed(PROMPT[:-1])
    before = decoder.feed(PROMPT)
    decoder.feed(PROMPT * 50)
    assert np.allclose(decoder.feed(PROMPT), before, atol=1e-3)


def test_a_prefix_comes_back_from_disk_and_a_damaged_one_is_made_again(decoder, tmp_path):
    prefix_cache.recall(decoder, PROMPT, tmp_path)
    expected, (saved,) = decoder.feed([*PROMPT, 30]), tmp_path.iterdir()
    for damage in (False, True):
        if damage:
            saved.write_bytes(saved.read_bytes()[:999])
        decoder.feed([1, 2])
        prefix_cache.recall(decoder, PROMPT, tmp_path)
        assert np.allclose(decoder.feed([*PROMPT, 30]), expected, atol=1e-3)


def test_continuation_takes_the_longest_then_the_latest_match():
    assert continuation([1, 2], [1, 2, 3, 9, 2, 4], 1) == [3]
    assert continuation([2], [2, 3, 2, 4, 5], 2) == [4, 5]
    assert continuation([8], [1, 2], 2) == []
