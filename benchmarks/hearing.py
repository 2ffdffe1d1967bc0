"""Word error rate and language detection on recordings of people.

    apt install asterisk-core-sounds-{en,es,fr,it}{,-wav}
    ./run python -m benchmarks.hearing [COUNT [FOLDER]]

They are a telephone exchange's prompts at 8 kHz, by one speaker a language. Those of 4 to 20 words with no digit count.
Their Spanish is by the English speaker. FOLDER is Debian's asterisk-prompt-es-co, unpacked with `dpkg -x`, since it
cannot be installed beside them. That has a Colombian speaker but no transcripts, so it shows the detection alone.
"""

import asyncio
import gzip
import random
import re
import sys
from pathlib import Path

import soundfile

from aioverlay.audio.recordings import read_recording
from aioverlay.backends.cascade.utterance import Utterance
from aioverlay.core.sound import Audio
from aioverlay.engines.stt import Whisper
from aioverlay.engines.vad import VoiceDetector
from aioverlay.language import languages
from aioverlay.models import catalog, loading
from aioverlay.tools.matching import words

SOUNDS = Path("/usr/share/asterisk/sounds")
RECORDED = ("en", "es", "fr", "it")
GSM_RATE = 8000
GSM_BYTES = range(2500, 13_000)  # From 1.5 to 8 seconds.


def recordings(code: str, count: int) -> list[tuple[Path, str]]:
    listing = Path(f"/usr/share/doc/asterisk-core-sounds-{code}/core-sounds-{code}.txt.gz")
    entries = re.findall(r"(?m)^([\w-]+): ([^\d\[(<*#\n]+)$", gzip.decompress(listing.read_bytes()).decode())
    by_text = {text: SOUNDS / code / f"{name}.wav" for name, text in entries if 4 <= len(words(text)) <= 20}
    found = [(path, text) for text, path in by_text.items() if path.exists()]
    return random.Random(0).sample(found, min(count, len(found)))


def errors(heard: list[str], said: list[str]) -> int:
    """The edit distance, in words."""
    row = list(range(len(said) + 1))
    for count, word in enumerate(heard, 1):
        above, row = row, [count]
        for at, wanted in enumerate(said):
            row.append(min(row[-1] + 1, above[at + 1] + 1, above[at] + (word != wanted)))
    return row[-1]


def sound_of(path: Path) -> Audio:
    if path.suffix != ".gsm":
        return read_recording(path)
    with soundfile.SoundFile(path, samplerate=GSM_RATE, channels=1, format="RAW", subtype="GSM610") as file:
        return Audio(file.read(file.frames, "int16").tobytes(), GSM_RATE)


async def hear(path: Path, among: tuple[str, ...]) -> tuple[str, Utterance]:
    audio = sound_of(path)
    frames = VoiceDetector()(Audio(audio.pcm + bytes(audio.rate // 2), audio.rate))
    utterance = Utterance(await loading.load(catalog.WHISPER, Whisper), None, frames, among)
    return await utterance.words(), utterance


async def main(count: int, colombian: Path | None) -> None:
    print("| Language | Recordings | Words | Word error rate | `auto` chose it | Told, with only English chosen |")
    print("|---|---|---|---|---|---|")
    for code in RECORDED:
        sample = recordings(code, count)
        wrong = total = detected = told = 0
        for path, text in sample:
            heard, utterance = await hear(path, languages.chosen("auto"))
            detected += utterance.language == code
            if utterance.language != code:
                heard, _ = await hear(path, (code,))
            wrong, total = wrong + errors(words(heard), words(text)), total + len(words(text))
            told += bool((await hear(path, ("en",)))[1].foreign)
        name = languages.get(code).name
        print(f"| {name} | {len(sample)} | {total} | {wrong / total:.0%} | {detected} | {told} |", flush=True)
    if colombian:
        found = [path for path in sorted(colombian.rglob("*.gsm")) if path.stat().st_size in GSM_BYTES]
        paths = random.Random(0).sample(found, min(count, len(found)))
        detected = sum([(await hear(path, languages.chosen("auto")))[1].language == "es" for path in paths])
        told = sum([bool((await hear(path, ("en",)))[1].foreign) for path in paths])
        print(f"| Colombian Spanish | {len(paths)} | | | {detected} | {told} |")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 30, Path(sys.argv[2]) if sys.argv[2:] else None))
