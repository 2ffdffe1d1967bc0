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
CALLS = """{}, what temperature does the oven need?|Hey {}, read the second paragraph.|Can you scroll up a bit, {}?
{}, how much sugar goes in?|Good morning {}, what is in the news?|{}, where was I?|Right, {}, carry on reading.
Excuse me {}, what does blanch mean?|{} what is the price of the blue one?|Which train leaves first, {}?
{}, a little faster.|Oh {}, I forgot the eggs, is that a problem?|Okay {}, open the first link.|{}, is it vegan?
Um, {}, how old is the bridge?|Tell me the last step again please, {}.|{}, pause the video.
Hi {}, give me the main points.|{}, do they ship to Canada?|Thanks {}, and what about the sauce?"""
REMARKS = """Has anyone taken the bins out?|I will be home at about half past six.|Where did you put the big saucepan?
The shop {} was really rude to me.|Your brother rang while you were out.|Can you open the window a little?
I was talking to {} about it yesterday.|These onions are making me cry.|Do we need more washing powder?
Mum, what is for dinner?|Assistance is available at the front desk.|Persistent rain is expected in the north.
Hey Max, come and look at this.|Okay, I will ring you back later.|Scroll down, there is a better photo.
How much did you pay for those shoes?|Mind the step on your way out.|Our new {} starts on Monday.
Sebastian, take your boots off.|The market closes early on Wednesdays.|Good morning everyone, sorry I am late.
Read the label before you wash it.|Is it just me or is it cold in here?|I never said that, you did.
Excuse me, is this seat taken?|Ask {} if you do not believe me.|The dog has been in the garden all day.
Sisters can be like that sometimes.|Wait, go back, I liked that song.|We have run out of bin bags.
Nobody told {} that the meeting had moved.|Thanks, Kirsten, that is a great help.|What did the doctor say?
Dinner will be ready in five minutes.|I cannot hear you over the kettle.|Mark us down for two tickets.
A second helping would be lovely.|Tell me again when the guests arrive.|Right, I am off to bed.
Why is the fridge humming?"""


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
