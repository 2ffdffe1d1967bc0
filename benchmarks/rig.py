"""A sound card for machines without one: a private PulseAudio daemon.

One stereo null sink is the room. Its left channel is the microphone and its right the speaker,
so one recording holds both on one clock, and a latency is a difference of two positions on that tape.
"""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

T = TypeVar("T")
RATE = 48_000
_PCM = ["--raw", "--format=s16le", f"--rate={RATE}"]
_SIDE = "channels=1 channel_map=mono remix=no master_channel_map=front-"
# As on most machines, one device is named but absent, which makes ALSA complain.
_ALSA = "pcm.default { type pulse }\nctl.default { type pulse }\npcm.absent { type hw card nonesuch }\n"
_STARTUP = f"""\
load-module module-native-protocol-unix socket={{folder}}/native auth-anonymous=1
load-module module-null-sink sink_name=room rate={RATE} channels=2 format=s16le norewinds=1
load-module module-remap-sink sink_name=mouth master=room {_SIDE}left
load-module module-remap-source source_name=mic master=room.monitor {_SIDE}left
load-module module-remap-sink sink_name=speaker master=room {_SIDE}right
load-module module-remap-source source_name=ear master=room.monitor {_SIDE}right
set-default-sink speaker
set-default-source mic
"""


def until(test: Callable[[], T], timeout: float) -> T:
    deadline = time.monotonic() + timeout
    while not (value := test()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return value


class Rig:
    """A program started with `env=rig.env` has the rig's devices as its defaults."""

    def __enter__(self) -> Self:
        self._folder = folder = Path(tempfile.mkdtemp(prefix="rig-"))
        (folder / "rig.pa").write_text(_STARTUP.format(folder=folder))
        (folder / "asound.conf").write_text(_ALSA)
        self.env = os.environ | {
            "PULSE_SERVER": f"unix:{folder}/native",
            "PULSE_COOKIE": f"{folder}/cookie",
            "ALSA_CONFIG_PATH": f"{folder}/asound.conf",
        }
        self._children: list[subprocess.Popen[bytes]] = []
        self._tape = bytearray()
        self.plug_in()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()
        shutil.rmtree(self._folder)

    def plug_in(self) -> None:
        private = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"], str(self._folder))
        private |= dict.fromkeys(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"], "disabled:")
        options = "--daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm --realtime=no --high-priority=no"
        command = ["pulseaudio", "-n", "-F", f"{self._folder}/rig.pa", *options.split()]
        self._spawn(command, env=self.env | private, stderr=subprocess.DEVNULL)
        if not until(lambda: self._pactl("get-default-source", check=False) == "mic", 20):
            self.unplug()
            raise RuntimeError("PulseAudio did not start")
        command = ["parec", "-d", "room.monitor", "--channels=2", "--latency-msec=10", *_PCM]
        recorder = self._spawn(command, env=self.env, stdout=subprocess.PIPE)
        threading.Thread(target=self._record, args=(recorder.stdout,), daemon=True).start()
        start = self.now
        until(lambda: self.now > start, 10)

    def unplug(self) -> None:
        while self._children:
            child = self._children.pop()
            child.terminate()
            child.wait()

    @property
    def now(self) -> int:
        """The samples recorded so far."""
        return len(self._tape) // 4

    def tape(self, start: int = 0, end: int | None = None) -> np.ndarray:
        """Two rows: the microphone and the speaker."""
        return np.frombuffer(self._tape[max(0, start) * 4 : (end or self.now) * 4], np.int16).reshape(-1, 2).T

    def say(self, samples: np.ndarray) -> None:
        """Play 16-bit samples into the microphone, in real time."""
        command = ["pacat", "-d", "mouth", "--channels=1", "--latency-msec=100", *_PCM]
        pcm, patience = samples.astype(np.int16).tobytes(), len(samples) / RATE + 20
        subprocess.run(command, input=pcm, env=self.env, check=True, timeout=patience)

    def echo(self, delay_ms: int, gain_db: float) -> None:
        """From now on, leak the speaker into the microphone."""
        self._pactl(f"load-module module-remap-sink sink_name=leak master=room {_SIDE}left")
        self._pactl(f"set-sink-volume leak {10 ** (gain_db / 20):.4f}")
        self._pactl(f"load-module module-loopback source=ear sink=leak latency_msec={delay_ms} adjust_time=0")

    def streams(self) -> str:
        """The streams that record from it, each with its format."""
        return self._pactl("list short source-outputs")

    def _record(self, pipe: Any) -> None:
        with pipe:
            while chunk := pipe.read1(65_536):
                self._tape += chunk

    def _spawn(self, command: list[str], **options: Any) -> subprocess.Popen[bytes]:
        self._children.append(subprocess.Popen(command, **options))
        return self._children[-1]

    def _pactl(self, command: str, *, check: bool = True) -> str:
        done = subprocess.run(["pactl", *command.split()], env=self.env, check=check, capture_output=True, text=True)
        return done.stdout.strip()
