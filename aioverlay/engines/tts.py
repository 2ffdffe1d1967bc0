"""Text to speech, by Piper."""

import json
from pathlib import Path

import numpy as np
from piper import PiperConfig, PiperVoice, SynthesisConfig

from aioverlay.core.sound import Audio
from aioverlay.engines import runtime

_QUIET = 0.002  # of full scale
_MARGIN_SECONDS = 0.01


class Voice:
    def __init__(self, folder: Path) -> None:
        config = PiperConfig.from_dict(json.loads((folder / "voice.json").read_bytes()))
        self._piper = PiperVoice(runtime.open_graph(folder / "voice.onnx"), config)
        self.rate: int = config.sample_rate

    async def speak(self, text: str, *, pause: float = 0.0, speed: float = 1.0) -> Audio:
        """The words with no silence before them, and `pause` seconds of it after."""
        return await runtime.run(self._speak, text, pause, speed)

    def _speak(self, text: str, pause: float, speed: float) -> Audio:
        plain = text.replace("[", " ")  # Piper would read [[...]] as phonemes
        # Normalising would give each phrase a loudness of its own.
        config = SynthesisConfig(length_scale=self._piper.config.length_scale / speed, normalize_audio=False)
        parts = [chunk.audio_float_array for chunk in self._piper.synthesize(plain, config)]
        samples = np.concatenate([np.zeros(0, np.float32), *parts])
        if (loud := np.flatnonzero(np.abs(samples) > _QUIET)).size:
            margin = int(_MARGIN_SECONDS * self.rate)
            samples = samples[max(0, loud[0] - margin) : loud[-1] + 3 * margin]
        return Audio((np.pad(samples, (0, int(pause * self.rate))) * 32767).astype("<i2").tobytes(), self.rate)
