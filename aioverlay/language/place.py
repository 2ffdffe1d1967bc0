"""Where a reading has got to, and where each command takes it. A command gives None if there is nowhere to go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from aioverlay.language.script import Kind, Script


@dataclass(frozen=True)
class Place:
    script: Script
    parts: Sequence[range]  # What "next" and "back" move by: steps, or paragraphs.
    stepwise: bool = False  # The reading stops after each part.
    part: int = 0
    block: int = 0  # It counts from the start of the part.
    sentence: int = 0
    done: bool = False  # The part has been read to its end.

    @classmethod
    def through(cls, script: Script, blocks: range) -> Self:
        return cls(script, [range(index, index + 1) for index in blocks])

    @property
    def index(self) -> int:
        """Of the block, in the script."""
        return self.parts[self.part][self.block]

    def onwards(self) -> Iterator[tuple[Self, str]]:
        """Each sentence from here to the next stop, with its place."""
        for part in range(self.part, self.part + 1 if self.stepwise else len(self.parts)):
            for block, index in enumerate(self.parts[part]):
                for sentence, text in enumerate(self.script.sentences(index)):
                    if (part, block, sentence) >= (self.part, self.block, self.sentence):
                        yield replace(self, part=part, block=block, sentence=sentence), text

    def finished(self) -> Self:
        return replace(self, done=True)

    def at(self, part: int) -> Self | None:
        return replace(self, part=part, block=0, sentence=0, done=False) if 0 <= part < len(self.parts) else None

    def step(self, number: int) -> Self | None:
        """The step that is read with this number, and in this list if there are several. Failing that, by counting."""
        numbers = [self.script.number(part) for part in self.parts]
        expected = self.part + number - (numbers[self.part] or number) if numbers else 0
        found = [at for at, own in enumerate(numbers) if own == number]
        return self.at(min(found, key=lambda at: abs(at - expected), default=number - 1))

    def next(self) -> Self | None:
        return self.at(self.part + 1)

    def back(self) -> Self | None:
        return self.at(max(0, self.part - 1))

    def repeat(self) -> Self | None:
        return self.at(self.part)

    def resume(self) -> Self | None:
        return self.next() if self.done else self

    def skip_section(self) -> Self | None:
        """To the first part that comes after the next heading, or begins with it."""
        later = self.script.whole[self.index + 1 :]
        heading = next((index for index in later if self.script.blocks[index].kind is Kind.HEADING), later.stop)
        return self.at(next((n for n, part in enumerate(self.parts) if part.start >= heading), -1))
