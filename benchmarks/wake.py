"""How many calls `--wake` lets through, and how many other remarks. The voices are synthesised, over room noise.

./run python -m benchmarks.wake [NAME]
"""

import asyncio
import sys
from collections.abc import AsyncGenerator
from dataclasses import replace
from itertools import cycle

import numpy as np

from aioverlay.backends.gemini import GeminiBackend
from aioverlay.backends.wake import WakeGate
from aioverlay.core.conversation import Conversation
from aioverlay.core.persona import Persona
from aioverlay.core.sound import Audio
from benchmarks.rig import RATE
from benchmarks.speech import silence, spoken

SPEAKERS = ("john", "ljspeech")
CALLS = """{}, what comes next?|Hey {}, how long does it rest?|{}, read me the ingredients.|Okay {}, go on.
How hot should the pan be, {}?|{}, stop.|{}, is there yeast in this?|Hi {}, what is this page about?|{}, next step.
{}, can I use milk instead of yoghurt?|Say that again, {}.|{}, slower please.|Hey {}, scroll down.|{}, who wrote this?
{}, how many does it make?|Go back a step, {}.|{}, skip this section.|Hello {}, summarise the article.
{}, I missed the last part.|So, {}, when does the museum open?"""
REMARKS = """Could you pass me the salt?|What time is your train tomorrow?|I think the oven is still on.|Next, please.
Read me what she wrote.|My {} at work is on holiday this week.|We should hire an {} for the shop.|Stop it, you two.
The {} said it needs ten minutes.|Did you ask the {} about it?|He insisted on paying for dinner.|Go on, tell me.
My sister is coming on Sunday.|A system like that would cost a fortune.|Hey Martin, where are the keys?|Okay, let's go.
Resistance is not the problem here.|How long does the bus take?|It is a long distance from here.|Hello, who is calling?
Can somebody feed the cat?|I have no idea what you mean.|That smells really good.|Turn the radio down a bit.
Alice, have you seen my glasses?|We are out of flour again.|For instance, take last winter.|What is this about?
And now the weather for the weekend.|She is an {} manager now.|Just a second, I am on the phone.|Thanks, that was kind.
Is this the right way to the station?|The children are already asleep.|Be patient, it is nearly done.|Who wrote this?
Listen, I need a favour.|Put the kettle on, Susan.|They scored in the last minute.|Consistent practice counts."""


class Room:
    def __init__(self, speech: Audio) -> None:
        sound = np.concatenate([silence(1), np.frombuffer(speech.pcm, np.int16), silence(1)])
        self._pcm = (sound + np.random.default_rng(0).normal(0, 60, len(sound))).astype(np.int16).tobytes()

    async def capture(self) -> AsyncGenerator[Audio]:
        yield Audio(self._pcm, RATE)


async def passes(text: str, speaker: str, name: str) -> bool:
    """Whether anything loud leaves the gate. The conversation never starts, so nothing is sent."""
    conversation = Conversation(GeminiBackend("unused"), persona=replace(Persona.default(), name=name))
    gate = WakeGate(Room(await spoken(text.format(name), speaker)), conversation)
    return any([np.frombuffer(audio.pcm, np.int16).max() > 1000 async for audio in gate.capture()])


async def main(name: str) -> None:
    for kind, texts, wanted in (("Calls", CALLS, True), ("Other remarks", REMARKS, False)):
        cases = list(zip(texts.replace("\n", "|").split("|"), cycle(SPEAKERS)))
        missed = [text.format(name) for text, speaker in cases if await passes(text, speaker, name) != wanted]
        print(f"{kind}: {len(cases) - len(missed) if wanted else len(missed)} of {len(cases)} let through. {missed}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if sys.argv[1:] else "Assistant"))
