"""How often the on-device answer is right, and how often it admits that the page does not say."""

import argparse
import asyncio
import statistics
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress

from aioverlay import language_model as lm
from aioverlay.backends.cascade import LocalBackend
from aioverlay.core.conversation import Conversation
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from aioverlay.core.transcript import Transcript
from aioverlay.sources.load import read_page
from benchmarks import questions
from benchmarks.questions import Question

BASELINE_CHARS = 26_000  # what the model's window holds
BASELINE_REPLY_CHARS = 200


async def ours(model: str, page: Page, asked: list[Question]) -> AsyncIterator[tuple[str, int]]:
    """One conversation a page, as a user would have it."""
    async with Conversation(LocalBackend(model), page=page) as conversation:
        for each in asked:
            reply = await conversation.ask(each.question)
            yield reply.text, reply.latency_ms or 0


async def whole_page(model: str, page: Page, asked: list[Question]) -> AsyncIterator[tuple[str, int]]:
    system = f"{Persona.default().instruction(page, Transcript(), 0).text}\n{page.content(BASELINE_CHARS)}"
    session = await lm.create(model=model, system_prompt=system, temperature=0, top_k=1, max_tokens=8192)
    for each in asked:
        reply, began, latency = "", asyncio.get_running_loop().time(), 0.0
        with suppress(lm.ReplyTooLongError):
            async with aclosing((await session.clone()).prompt_streaming(each.question)) as pieces:
                while len(reply) < BASELINE_REPLY_CHARS and (piece := await anext(pieces, None)):
                    latency = latency or asyncio.get_running_loop().time() - began
                    reply += piece
        yield reply, round(1000 * latency)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", default="default")
    parser.add_argument("--questions", default="held_out")
    parser.add_argument("--baseline", action="store_true", help="put the whole page in the prompt instead")
    options = parser.parse_args()
    marks: dict[bool, list[bool]] = {True: [], False: []}
    latencies, lengths = [], []
    for path, asked in questions.by_page(options.questions).items():
        replies = (whole_page if options.baseline else ours)(options.model, read_page(path), asked)
        for each, (reply, latency) in zip(asked, [each async for each in replies], strict=True):
            marks[bool(each.answer)].append(right := each.is_right(reply))
            latencies.append(latency)
            lengths += [len(reply.split())] if each.answer else []
            print("right" if right else "WRONG", each.question, each.answer, repr(reply), sep="\t", file=sys.stderr)
    for name, marked in (("right answers", marks[True]), ("honest when the page does not say", marks[False])):
        print(f"{name}: {sum(marked)} of {len(marked)} ({sum(marked) / max(1, len(marked)):.0%})")
    print(f"median length of an answer: {statistics.median(lengths):.0f} words")
    print(f"median time to the first word: {statistics.median(latencies):.0f} ms")


if __name__ == "__main__":
    asyncio.run(main())
