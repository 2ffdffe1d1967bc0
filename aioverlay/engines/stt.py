"""Speech to text, by Whisper on a window little longer than the speech."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from aioverlay.core.sound import SPEECH_RATE
from aioverlay.engines import runtime
from aioverlay.engines.decoder import Decoder, Logits, continuation, softmax
from aioverlay.engines.logit_bias import LogitBias

MAX_SECONDS = 30
MIN_WINDOW = 8.0  # on less, or without some silence after the speech, Whisper repeats itself
TRAILING_SILENCE = 2.0
LAST_WORD = 0.45  # a sentence that closes this near the end is the last; going on invites repeats
GUESSES = 24
BONUS = 1.0  # logits; more helps no further, and harms speech about other things
PHRASE_BONUS = 3.0  # logits for the next token of an expected phrase, while the speech has followed it
FAVOURED = 1.5  # logits for the first of several languages, since a word or two show little
MAX_EXPECTED_CHARS = 100_000
_FFT, _HOP, _MELS = 400, 160, 80
_PER_SECOND = 50  # positions of the encoder, and timestamp tokens


@dataclass(frozen=True)
class Transcription:
    text: str
    confidence: float  # the mean log probability of its tokens
    no_speech: float  # Whisper's own probability that nothing was said
    language: str = "en"  # the one that it is written in
    likeliest: str = "en"  # of all the languages that Whisper knows
    chosen_chance: float = 1.0  # the probability that it was any of the chosen ones
    whole: bool = True  # Whisper's last timestamp is at the end of the sound.
    breaks: Mapping[int, float] = field(default_factory=dict)  # the chance of punctuation, by offset in the text


class Whisper:
    def __init__(self, folder: Path) -> None:
        self._encoder = runtime.open_graph(folder / "encoder.onnx")
        self._decoder = Decoder(folder)
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        config = json.loads((folder / "generation_config.json").read_bytes())
        self._suppressed = np.array(config["suppress_tokens"])
        self._languages: dict[str, int] = {token.strip("<|>"): id_ for token, id_ in config["lang_to_id"].items()}
        self._marks = [self._tokenizer.encode(mark, add_special_tokens=False).ids[0] for mark in ",.?!"]
        self._filters = _mel_filters()
        self._end, self._no_speech = self._id("endoftext"), self._id("nocaptions")
        self._first_time = self._id("notimestamps") + 1
        self._opening, self._task = self._id("startoftranscript"), self._id("transcribe")

    def expect(self, text: str, bonus: float = BONUS) -> LogitBias:
        """For speech about this text. Prompting with its words, Whisper's own way, does harm on a short window."""
        return LogitBias(self._encode(" ".join(re.findall(r"[^\W\d_]+", text[:MAX_EXPECTED_CHARS]))), bonus, bonus)

    async def transcribe(
        self,
        pcm: bytes,
        *,
        like: str = "",
        expected: LogitBias | None = None,
        phrases: Sequence[str] = (),
        window: float = 0,
        languages: Sequence[str] = ("en",),
    ) -> Transcription:
        """At most `MAX_SECONDS` of speech, in one of `languages`. `like` is a guess at the text, to save time.

        `phrases` are short ones that the speech is likely to open with.
        """
        return await runtime.run(self._transcribe, pcm, like, expected, phrases, window, languages)

    def _transcribe(
        self,
        pcm: bytes,
        like: str,
        expected: LogitBias | None,
        phrases: Sequence[str],
        window: float,
        languages: Sequence[str],
    ) -> Transcription:
        samples = np.frombuffer(pcm, np.int16).astype(np.float32) / 32768
        seconds = len(samples) / SPEECH_RATE
        mel = self._mel(samples, min(MAX_SECONDS, max(window, MIN_WINDOW, seconds + TRAILING_SILENCE)))
        names = (output.name for output in self._encoder.get_outputs())
        self._decoder.condition(dict(zip(names, runtime.infer(self._encoder, mel=mel), strict=True)))
        likely = [self._first_time, *self._encode(like)] if like else []
        first_run = (start := self._start(languages[0])) + continuation(start, likely, GUESSES)
        opening = self._decoder.feed(first_run, len(first_run))[0]
        no_speech = float(softmax(opening)[self._no_speech])
        language, likeliest, chosen_chance = self._detect(opening, languages)
        last_time = self._first_time + int((seconds - LAST_WORD) * _PER_SECOND)
        tokens: list[int] = []
        scores: list[float] = []
        whole = False
        breaks: list[float] = []
        openings = [self._encode(phrase) for phrase in phrases]

        def choose(logits: Logits) -> int | None:
            nonlocal whole
            logits[self._suppressed] = logits[self._end + 1 : self._first_time] = -np.inf
            chances = softmax(logits)
            break_chance = float(softmax(logits[: self._end])[self._marks].sum())
            token = int(chances[: self._end + 1].argmax())
            if chances[self._first_time :].sum() > chances[token] and tokens:
                token = self._first_time + int(chances[self._first_time :].argmax())
            elif (expected or openings) and token != self._end and self._is_word(token):
                at = len(tokens)
                if onward := [ids[at] for ids in openings if ids[:at] == tokens and ids[at:]]:
                    logits[onward] += PHRASE_BONUS
                    chances = softmax(logits)  # Else an expected word would look doubtful, and be taken for noise.
                if expected and tokens:
                    expected.apply(logits, tokens[-1])
                token = int(logits[: self._end].argmax())
            whole = token >= max(last_time, self._first_time)
            if whole or token == self._end or len(tokens) > 12 + 9 * seconds:
                return None
            if token < self._end:
                scores.append(float(np.log(chances[token])))
                breaks.append(break_chance)
            tokens.append(token)
            return token

        for _ in self._decoder.steps(self._start(language), choose, lambda ids: continuation(ids, likely, GUESSES)):
            pass
        written = [token for token in tokens if token < self._end]
        text = self._tokenizer.decode(written).strip()
        by_offset = {len(self._tokenizer.decode(written[:at]).lstrip()): chance for at, chance in enumerate(breaks)}
        confidence = float(np.mean(scores)) if scores else -np.inf
        return Transcription(text, confidence, no_speech, language, likeliest, chosen_chance, whole, by_offset)

    def _start(self, language: str) -> list[int]:
        return [self._opening, self._languages[language], self._task, self._first_time]

    def _detect(self, logits: Logits, chosen: Sequence[str]) -> tuple[str, str, float]:
        """Whisper's first prediction is the language, so this takes no run of its own."""
        chances = dict(zip(self._languages, softmax(logits[list(self._languages.values())]), strict=True))
        best = max(chosen, key=lambda code: logits[self._languages[code]] + FAVOURED * (code == chosen[0]))
        return best, max(chances, key=chances.__getitem__), float(sum(chances[code] for code in chosen))

    def _mel(self, samples: NDArray[np.floating], window: float) -> NDArray[np.float32]:
        """Whisper's log-mel picture of the samples followed by silence."""
        frames = 2 * int(window * _PER_SECOND)
        slices = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (_FFT // 2, _FFT)), _FFT)[::_HOP][:frames]
        power = np.abs(np.fft.rfft(slices * np.hanning(_FFT + 1)[:-1].astype(np.float32))) ** 2
        mel = np.full((_MELS, frames), -10, np.float32)
        bands = np.einsum("mf,tf->mt", self._filters, power)  # a BLAS product would leave its threads spinning
        mel[:, : len(power)] = np.log10(np.maximum(bands, 1e-10))
        return np.asarray((np.maximum(mel, mel.max() - 8)[None] + 4) / 4)

    def _is_word(self, token: int) -> bool:
        return self._tokenizer.decode([token]).strip().isalpha()

    def _id(self, name: str) -> int:
        return self._tokenizer.encode(f"<|{name}|>", add_special_tokens=False).ids[0]

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(f" {text}", add_special_tokens=False, encode_special_tokens=True).ids


def _mel_filters() -> NDArray[np.float32]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mels) and logarithmic above."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SPEECH_RATE / 2000) / growth, _MELS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(growth * (mels - 15)))
    hertz = np.fft.rfftfreq(_FFT, 1 / SPEECH_RATE)
    triangles = [np.interp(hertz, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(_MELS)]
    return np.array(triangles, np.float32)
