"""A player for machines without a speaker."""

from aioverlay.core.sound import Audio


class NoSpeaker:
    """Everything is played the moment it is queued."""

    def play(self, audio: Audio) -> None: ...

    def pause(self) -> None: ...

    def resume(self) -> None: ...

    def discard(self) -> float:
        return 0.0

    async def drain(self) -> None: ...
