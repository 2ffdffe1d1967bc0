"""From a question to the words of its answer. The conversation so far is kept in a Prompt API session."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from itertools import pairwise

from aioverlay import language_model as lm
from aioverlay.answering.tidy import tidied
from aioverlay.answering.whole import WholeReader
from aioverlay.backends.cascade.grounding import Grounds, grounded
from aioverlay.backends.cascade.planner import NOT_ON_PAGE, Planner
from aioverlay.backends.cascade.plans import Act, Ask, Plan, ReadAll, Say
from aioverlay.backends.cascade.quoting import unframed
from aioverlay.core.errors import InputError
from aioverlay.core.events import Notice, Usage
from aioverlay.core.gate import is_echo
from aioverlay.core.interfaces import Context
from aioverlay.core.reports import Report
from aioverlay.core.transcript import Turn
from aioverlay.engines.chat import NO_HINTS, ChatModel, Hints, Message, Sampling
from aioverlay.engines.llm import Hinted, LocalModel

REPLY_ROOM = 256


class Answerer:
    def __init__(self, context: Context, model: ChatModel, planner: Planner, sampling: Sampling) -> None:
        self._context, self._model, self._planner, self._sampling = context, model, planner, sampling
        self._local = model if isinstance(model, LocalModel) else None
        self._memory: lm.Session
        self._remembered = 0  # turns of the transcript
        self._last_prompt: list[Message] = []

    async def open(self) -> None:
        system = self._planner.system()
        size = self._model.count([{"role": "system", "content": system}])
        if size > self._model.window - 2 * REPLY_ROOM:
            raise InputError(
                f"The persona is {size} tokens long, too long for a model that takes {self._model.window}."
            )
        room = self._planner.memory_tokens
        self._memory = await lm.create(
            model=self._model, system_prompt=system, max_tokens=size + room, max_prompt_tokens=room, slack=room // 2
        )
        turns = self._context.transcript.turns
        self._remembered = len(turns) - (0 if self._context.instruction.has_conversation else len(turns[-60:]))
        if self._local:
            await self._local.recall_prefix(system[: self._context.instruction.fixed])

    async def get_ready(self) -> None:
        """Between turns: have the model read the conversation so far."""
        await self._model.prefill(await self._history())
        self._context.report(Usage(self._memory.tokens_so_far, self._model.window))
        await self._planner.get_ready()

    async def plan(self, question: str, *, guess: bool = False) -> Plan:
        turns = self._context.transcript.turns
        earlier = turns[:-1] if turns and turns[-1].role == "user" else turns
        return await self._planner.plan(question, earlier, guess=guess)

    async def anticipate(self, beginning: str) -> None:
        """Have the model read what it would be given if the turn ended here."""
        if self._local and isinstance(plan := await self.plan(beginning, guess=True), Ask):
            await self._local.prefill([*await self._history(), _user(plan.prompt)])

    async def chance_of_end(self, plan: Plan) -> float | None:
        if not self._local or not isinstance(plan, Ask | Say):
            return None
        ask = plan if isinstance(plan, Ask) else Ask(plan.question, f"Question: {plan.question}")
        messages = [*await self._history(), _user(ask.prompt)]
        fits = self._model.count(messages) < self._model.window // 2
        return await self._local.chance_of_end(messages, ask.hints) if fits else None

    async def answer(self, plan: Plan, sure: asyncio.Event, report: Callable[[Report], None]) -> AsyncGenerator[str]:
        """Until the turn is `sure`, no tool runs and nothing goes to a server."""
        if not self._local or isinstance(plan, Act | ReadAll):
            await sure.wait()
        match plan:
            case Say(question, reply, read):
                self._last_prompt = [_user(self._planner.frame(read, question))] if read else []
                pieces = _once(reply)
            case Act(_, tool, args):
                pieces = _once((await self._context.run_tool(tool, args)).text.partition("\n")[0])
            case Ask(_, prompt, hints, grounds):
                pieces = self._ask(prompt, await self._history(), hints, grounds)
            case ReadAll(question, text):
                pieces = self._read_all(question, text, report)
        async with aclosing(pieces):
            async for piece in pieces:
                yield piece

    def _read_all(self, request: str, text: str, report: Callable[[Report], None]) -> AsyncGenerator[str]:
        ask = partial(self._ask, history=self._memory.messages[:1])
        reader = WholeReader(ask, self._planner.frame, self._planner.piece_chars, lambda note: report(Notice(note)))
        return (
            reader.answer(request, text)
            if self._context.schema is None
            else reader.as_json(request, text, self._context.schema)
        )

    def describe(self) -> str:
        def shown(messages: list[Message]) -> str:
            return "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)

        last = (
            f"\n\nWith the last question, the model was given:\n\n{shown(self._last_prompt)}"
            if self._last_prompt
            else ""
        )
        return shown(self._memory.messages) + last

    async def _ask(
        self, prompt: str, history: list[Message], hints: Hints = NO_HINTS, grounds: Grounds | None = None
    ) -> AsyncGenerator[str]:
        if (schema := self._context.schema) is not None:
            prompt += f"\nReply in JSON that fits this schema: {json.dumps(schema, ensure_ascii=False)}"
        room = self._model.window - REPLY_ROOM
        if self._model.count([*history, _user(prompt)]) > room:
            history = history[:1]
        if (size := self._model.count([*history, _user(prompt)])) > room:
            raise InputError(
                f"That is {size} tokens, and the model takes {room}. Give long text as the page, with --page."
            )
        self._last_prompt = [_user(prompt)]
        session = await lm.create(
            model=Hinted(self._local, hints) if self._local else self._model,
            initial_prompts=history,
            temperature=self._sampling.temperature,
            top_k=self._sampling.top_k,
            max_tokens=self._model.window,
            max_prompt_tokens=room,
        )
        async with session:
            stream: AsyncIterable[str] = session.prompt_streaming(prompt, schema=schema)
            if self._local and schema is None:
                stream = tidied(stream)
            async for piece in grounded(stream, grounds) if grounds else stream:
                yield piece

    async def _history(self) -> list[Message]:
        """The session's messages, once it has caught up with the transcript. Evidence is not kept: only the words."""
        turns = self._context.transcript.turns
        start, self._remembered = self._remembered, len(turns) - (bool(turns) and turns[-1].role == "user")
        recent = [
            replace(turn, text=unframed(turn.text)) if self._local and turn.role == "assistant" else turn
            for turn in turns[start:]
        ]
        appended = [
            self._memory.append(self._clipped(question, reply), prefill=False)
            for question, reply in pairwise(recent)
            if (question.role, reply.role) == ("user", "assistant") and _is_worth_copying(question.text, reply.text)
        ]
        await asyncio.shield(asyncio.gather(*appended, self._memory.append([])))
        return self._memory.messages

    def _clipped(self, *turns: Turn) -> list[Message]:
        def clipped(turn: Turn) -> Message:
            text, kept = turn.marked_text, len(turn.marked_text)
            while (
                self._model.count([_user(text)]) > self._planner.memory_tokens * (2 if turn.role == "user" else 1) // 3
            ):
                kept = kept * 3 // 4
                text = f"{turn.marked_text[: kept // 2]} […] {turn.marked_text[-kept // 2 :]}"
            return {"role": turn.role, "content": text}

        return [clipped(turn) for turn in turns]


def _is_worth_copying(question: str, reply: str) -> bool:
    """A small model imitates its earlier replies, the bad ones too."""
    return bool(reply) and reply != NOT_ON_PAGE and not (reply.endswith("?") and is_echo(reply, question))


def _user(text: str) -> Message:
    return {"role": "user", "content": text}


async def _once(text: str) -> AsyncGenerator[str]:
    yield text
