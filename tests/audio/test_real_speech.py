"""Recordings of people, from CMU's pocketsphinx test data."""

import re
from difflib import SequenceMatcher
from pathlib import Path

from aioverlay.audio.recordings import read_recording
from aioverlay.backends.cascade import LocalBackend
from aioverlay.backends.cascade.utterance import Utterance
from aioverlay.core.text import words
from tests.support.system import require

NUMBERS = dict(enumerate("zero one two three four five six seven eight nine ten".split()))  # noqa: SIM905


def errors(truth, heard):
    heard = re.sub(r"\d+", lambda number: f" {NUMBERS.get(int(number[0]))} ", heard).replace("Mr.", "mister")
    changes = SequenceMatcher(None, words(truth.replace("mr ", "mister ")), words(heard)).get_opcodes()
    return sum(max(end - start, stop - begin) for kind, start, end, begin, stop in changes if kind != "equal")


async def test_people_are_heard_as_well_as_on_whispers_full_window():
    backend, ours, full, total = LocalBackend("small"), 0, 0, 0
    whisper, data = await backend.whisper(), Path(require("/usr/share/pocketsphinx/test/data"))
    for listing in (data / "librivox/transcription", data / "cards/cards.transcription"):
        for truth, name in re.findall(r"<s>(.*)</s> \((.*)\)", listing.read_text()):
            audio = read_recording(listing.with_name(f"{name}.wav"))
            ours += errors(truth, await Utterance(whisper, None, backend.voice_detector()(audio)).words())
            full += errors(truth, (await whisper.transcribe(audio.pcm, window=30)).text)
            total += len(words(truth))
    print(f"word errors in {total}: {ours}, and {full} on the full window")
    # Rounding differs between CPUs, and alone moves each count by a word: 5 and 5 with VNNI, 6 and 4 without.
    assert total > 80 and ours <= full + 3 and ours < total / 5
