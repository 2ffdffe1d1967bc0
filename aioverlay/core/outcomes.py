"""Keeps track of the callers who are waiting for their turns' replies."""

import asyncio
from itertools import count

from aioverlay.core.events import Reply

Outcome = Reply | BaseException


class Outcomes:
    """Each caller gets a ticket, which is a plain number that the state machine can carry."""

    def __init__(self) -> None:
        self._tickets = count()
        self._waiting: dict[int | None, asyncio.Future[Outcome]] = {}

    def expect(self) -> tuple[int, asyncio.Future[Outcome]]:
        ticket = next(self._tickets)
        self._waiting[ticket] = asyncio.get_running_loop().create_future()
        return ticket, self._waiting[ticket]

    def settle(self, ticket: int | None, outcome: Outcome) -> None:
        if (future := self._waiting.pop(ticket, None)) and not future.done():
            future.set_result(outcome)

    def fail_all(self, error: BaseException) -> None:
        for ticket in list(self._waiting):
            self.settle(ticket, error)
