"""A Conversation among fakes, with its events recorded."""

from aioverlay.core import events, reports
from aioverlay.core.conversation import Conversation
from aioverlay.core.sound import Audio
from tests.support import fakes


def spoke(seconds, upto=None):
    return reports.Spoke(Audio(bytes(int(seconds * 8000) * 2), 8000), upto)


class Stage:
    def __init__(self, remote=False, backend=None, **options):
        self.backend, self.microphone = backend or fakes.Backend(remote), fakes.Microphone()
        options = {"capturer": self.microphone, "player": fakes.Player()} | options
        self.talk, self.player, self.events = Conversation(self.backend, **options), options["player"], []
        self.talk.subscribe(self.events.append)

    @property
    def session(self):
        return self.backend.sessions[-1]

    @property
    def turns(self):
        return [turn.marked_text for turn in self.talk.transcript.turns]

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def report(self, *reports):
        self.session.report(*reports)
        await fakes.settle()

    async def begin_reply(self, text="one two three four"):
        """A typed question, and a reply of a second a word that has played for two."""
        self.talk.send("question")
        await fakes.settle()
        await self.report(events.Delta(text), spoke(len(text.split())))
        self.player.advance(2)

    async def end_reply(self):
        await self.report(reports.Finished())
        self.player.advance()
        await fakes.settle()
