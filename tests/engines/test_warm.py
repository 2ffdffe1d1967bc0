"""The server's caches and its turn-taking, with the server in this process and its clients on threads."""

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import numpy as np
import pytest

from aioverlay.engines.decoder import CHUNK, Decoder
from aioverlay.engines.warm import connection, pool, server, wire
from aioverlay.engines.warm.address import listening, socket_path
from aioverlay.engines.warm.pool import Pool, Seat
from aioverlay.engines.warm.remote import Link, RemoteDecoder
from aioverlay.engines.warm.shelf import Shelf
from aioverlay.models import catalog, store

TOKEN_BYTES = 81_920  # of the small model's cache
OPENING = list(range(500, 510))


def page(number, length=12):
    return [*OPENING, *range(1000 * number + 1000, 1000 * number + 1000 + length)]


@pytest.fixture(scope="module")
def weights():
    return Decoder(store.folder(catalog.SMALL))


@pytest.fixture(autouse=True)
def runs(weights, monkeypatch):
    """The number of tokens in each run of the model. The weights are loaded once, and short pages count as pages."""
    sizes, step = [], Decoder._step
    monkeypatch.setattr(Decoder, "_step", lambda self, new, keep: sizes.append(len(new)) or step(self, new, keep))
    monkeypatch.setattr(pool, "Decoder", lambda folder: weights)
    monkeypatch.setattr(pool, "SPARE_TOKENS", 4)
    return sizes


def new_pool(tokens=1000):
    return Pool(store.folder(catalog.SMALL), tokens * TOKEN_BYTES)


def visit(caches, ids):
    logits = caches.feed(seat := Seat(), ids, 1)[0]
    seat.taken = False
    return logits


@asynccontextmanager
async def serving(free_memory=10**10):
    with listening() as listener:
        task = asyncio.create_task(server.serve(listener, Shelf(600, lambda: free_memory, print), print))
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])


def remote(open_here=lambda: pytest.fail("The client loaded the model."), memory_bytes=0):
    return RemoteDecoder(Link("decoder", store.folder(catalog.SMALL), memory_bytes, open_here))


def test_a_page_outlasts_the_next_and_a_copied_opening_gives_the_same_logits(weights, runs):
    caches = new_pool()
    visit(caches, page(0))
    second = visit(caches, page(1))
    visit(caches, [*page(0), 30, 31])
    visit(caches, [*page(0), 40, 41])
    assert runs == [22, 12, 2, 2] and caches.tokens == 24 + 22
    alone = weights.fork()
    alone.feed(page(0))
    assert np.array_equal(alone.feed(page(1)), second)


def test_the_least_recent_page_is_evicted_but_never_one_in_use(runs):
    caches, seated = new_pool(tokens=70), Seat()
    caches.feed(seated, page(0), 1)
    for number in (1, 2, 3):
        visit(caches, page(number))
    runs.clear()
    assert caches.tokens == 66 and all(caches.prefill(Seat(), page(number)) == [] for number in (0, 2, 3, 1))
    assert runs == [12]


def test_two_clients_on_one_page_keep_their_own_replies(runs):
    caches, one, other = new_pool(), Seat(), Seat()
    for length in (1, 2, 3):
        caches.feed(one, page(0) + [30] * length, 1)
        caches.feed(other, page(0) + [40] * length, 1)
    assert runs == [23, 1, 1, 1, 1, 1]


async def test_twenty_at_once_are_answered_and_read_nothing_twice_with_no_room_to_spare(weights, runs, monkeypatch):
    def reply(decoder, number):
        ids = page(number, 6)[len(OPENING) :]
        for _ in range(2):
            ids.append(int(decoder.feed(ids).argmax()))
        return ids

    monkeypatch.setattr(server, "LINGER_SECONDS", 600)  # A seat is then left only by closing, however slow the machine.
    loop = asyncio.get_running_loop()
    async with serving(free_memory=0):
        with ThreadPoolExecutor(20) as threads:
            asked = [loop.run_in_executor(threads, lambda n=number: reply(remote(), n)) for number in range(20)]
            replies = await asyncio.gather(*asked)
    assert sorted(runs) == [1] * 20 + [6] * 20
    assert replies[::6] == [reply(weights.fork(), number) for number in range(0, 20, 6)]


async def test_a_long_read_lets_others_in_and_stops_when_its_client_goes(runs):
    decoder = remote()
    async with serving():
        reader, writer = await asyncio.open_unix_connection(socket_path())
        writer.write(wire.line({"do": "prefill", "model": decoder._link._model, "ids": page(0, 40 * CHUNK)}))
        while not runs:
            await asyncio.sleep(0.01)
        await asyncio.to_thread(decoder.feed, [7, 8])
        writer.write_eof()
        assert not (await reader.read()).strip()
        writer.close()
        await asyncio.to_thread(decoder.feed, [7, 8, 9])
        await asyncio.to_thread(decoder.feed, [7, 8, 9, 10])
    assert runs[-2:] == [1, 1] and runs.count(CHUNK) < 10


async def test_a_bad_request_or_a_model_too_large_leaves_the_server_running(weights):
    async with serving(free_memory=10**9):
        reader, writer = await asyncio.open_unix_connection(socket_path())
        writer.write(b"hello\n")
        while not (line := (await reader.readline()).strip()):
            pass
        writer.close()
        assert "error" in json.loads(line)
        logits = await asyncio.to_thread(remote(lambda: weights, memory_bytes=10**10).feed, OPENING)
        assert np.array_equal(logits, weights.fork().feed(OPENING))
        status = await asyncio.to_thread(connection.status)
    assert (status["pid"], status["models"]) == (os.getpid(), {})


async def test_a_server_that_says_nothing_is_given_up(weights, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.1)
    with listening():
        assert np.array_equal(remote(lambda: weights).feed(OPENING), weights.fork().feed(OPENING))
