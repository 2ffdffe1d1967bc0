"""Which device the user means."""

import re
from collections.abc import Sequence
from typing import Literal

from aioverlay.audio.portaudio import Device, NoDeviceError
from aioverlay.core.errors import InputError


class Choice:
    """A device that was asked for by its index or by words of its name, or else the system's default.

    Indexes shift as devices come and go, so an index is read once. From then on it means the device that had it.
    """

    def __init__(self, kind: Literal["input", "output"], wanted: str | None) -> None:
        self.kind, self._wanted = kind, wanted or ""
        self.label = "microphone" if kind == "input" else "speaker"
        self.follows_default = not wanted
        self._indexed: Device | None = None

    def among(self, devices: Sequence[Device]) -> Device:
        devices = [device for device in devices if (device.inputs if self.kind == "input" else device.outputs)]
        default = next((d for d in devices if (d.default_input if self.kind == "input" else d.default_output)), None)
        if self.follows_default:
            if not default:
                raise NoDeviceError(f"No {self.label} was found. Connect one, or see `aioverlay doctor`.")
            return default
        found = self._by_index(devices) if self._wanted.isdecimal() else _by_name(self._wanted, devices, default)
        if len(found) != 1:
            problem = "More than one" if found else "No"
            raise InputError(f"{problem} {self.label} matches {self._wanted!r}. `aioverlay doctor` lists them.")
        return found[0]

    def _by_index(self, devices: Sequence[Device]) -> list[Device]:
        at_index = [device for device in devices if device.index == int(self._wanted)]
        if not (first := self._indexed):
            self._indexed = next(iter(at_index), None)
            return at_index
        # Two devices of one make have the same name, so the one that is still at the index comes first.
        return [d for d in (*at_index, *devices) if (d.name, d.host_api) == (first.name, first.host_api)][:1]


def _by_name(wanted: str, devices: Sequence[Device], default: Device | None) -> list[Device]:
    """The devices that have these words in order, within one host API: the default device's, if it has any."""
    wanted = wanted.lower()
    words = re.compile(".*".join(map(re.escape, wanted.split())))
    found = [device for device in devices if words.search(f"{device.name}, {device.host_api}".lower())]
    found = [device for device in found if device.name.lower() == wanted] or found
    apis = [device.host_api for device in found]
    api = default.host_api if default and default.host_api in apis else next(iter(apis), "")
    return [device for device in found if device.host_api == api]
