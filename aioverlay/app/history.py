"""Saved conversations: what was said, and the pages' addresses and titles. Never page text, sound or keys."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import platformdirs

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Visit
from aioverlay.core.redaction import redact
from aioverlay.core.transcript import Transcript, Turn

VERSION = 1
BUSY_SECONDS = 20
TABLES = (
    """CREATE TABLE conversations (
        id INTEGER PRIMARY KEY AUTOINCREMENT, updated REAL NOT NULL, backend TEXT NOT NULL, model TEXT NOT NULL)""",
    """CREATE TABLE turns (
        id INTEGER PRIMARY KEY, conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
        role TEXT NOT NULL, text TEXT NOT NULL, interrupted INTEGER NOT NULL, url TEXT, title TEXT)""",
    "CREATE INDEX turns_by_conversation ON turns (conversation)",
    "CREATE INDEX conversations_by_time ON conversations (updated)",
)
SUMMARIES = """
    SELECT id, updated, backend, model,
        (SELECT count(*) FROM turns WHERE conversation = c.id),
        (SELECT substr(text, 1, 200) FROM turns WHERE conversation = c.id ORDER BY id LIMIT 1),
        coalesce((SELECT title FROM turns WHERE conversation = c.id ORDER BY id DESC LIMIT 1), '')
    FROM conversations c"""


class HistoryError(AioverlayError):
    pass


@dataclass(frozen=True)
class Summary:
    id: int
    updated: float
    backend: str
    model: str
    turns: int
    opening: str
    title: str


def history_path() -> Path:
    return platformdirs.user_data_path("aioverlay", appauthor=False) / "history.db"


class History:
    """Any number of processes may share the file. Unless `create` is set, a missing file is an empty history."""

    def __init__(self, path: Path | None = None, *, create: bool = False) -> None:
        self.path = path or history_path()
        with self._explained():
            if create and not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))  # SQLite gives its side files this mode
            file = self.path if self.path.exists() else ":memory:"
            self._db = sqlite3.connect(file, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def add(self, conversation: int | None, turn: Turn, backend: str, model: str) -> int:
        """Save a turn, in a new conversation if none is given. Returns the conversation's id."""
        page = (redact(turn.page.url), redact(turn.page.title)) if turn.page else (None, None)
        with self._writing():
            cursor = self._db.execute(
                """INSERT INTO conversations VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
                SET updated = excluded.updated, backend = excluded.backend, model = excluded.model""",
                (conversation, time.time(), backend, _storable(model)),
            )
            saved = conversation or cursor.lastrowid or 0
            row = (saved, turn.role, _storable(turn.text), turn.interrupted, *page)
            self._db.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        return saved

    def summaries(self, search: str = "", limit: int | None = None) -> list[Summary]:
        """The latest first. `search` is plain text, found in any letter case in a turn, a title or an address."""
        wanted = search.casefold()
        self._db.create_function("holds", 3, lambda *texts: wanted in "\n".join(filter(None, texts)).casefold())
        found = "WHERE EXISTS (SELECT 1 FROM turns WHERE conversation = c.id AND holds(text, title, url))"
        with self._explained():
            query = f"{SUMMARIES} {found if search else ''} ORDER BY updated DESC LIMIT ?"
            return [Summary(*row) for row in self._db.execute(query, (limit or -1,))]

    def find(self, name: str | None) -> Summary:
        """The conversation with this id, or with None the latest."""
        with self._explained():
            if name is None:
                found = self.summaries(limit=1)
            else:
                rows = self._db.execute(f"{SUMMARIES} WHERE id = ?", (_storable(name),))
                found = [Summary(*row) for row in rows]
        if not found:
            raise InputError(
                f"There is no saved conversation {name}. `aioverlay history list` shows them."
                if name is not None
                else "There is no saved conversation yet."
            )
        return found[0]

    def transcript(self, conversation: int) -> Transcript:
        transcript = Transcript()
        query = "SELECT role, text, interrupted, url, title FROM turns WHERE conversation = ? ORDER BY id"
        with self._explained():
            for role, text, interrupted, url, title in self._db.execute(query, (conversation,)):
                page = None if url is None else Visit(url, title)
                transcript.turns.append(Turn(role, text, bool(interrupted), page))
                if page:
                    transcript.visit(page)
        return transcript

    def questions(self, limit: int) -> list[str]:
        """The user's latest turns, oldest first."""
        query = "SELECT text FROM turns WHERE role = 'user' AND length(text) < 10000 ORDER BY id DESC LIMIT ?"
        with self._explained():
            return [text for (text,) in self._db.execute(query, (limit,))][::-1]

    def delete(self, conversations: Sequence[int]) -> None:
        """Their text is overwritten in the file too."""
        with self._writing():
            self._db.executemany("DELETE FROM conversations WHERE id = ?", [(one,) for one in conversations])
        with self._explained():
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _prepare(self) -> None:
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL"):
            self._db.execute(f"PRAGMA {pragma}")
        if self._pragma("user_version") == 0:
            with self._writing():
                if self._pragma("schema_version") == 0:
                    for statement in (*TABLES, f"PRAGMA user_version = {VERSION}"):
                        self._db.execute(statement)
        if self._pragma("user_version") > VERSION:
            raise HistoryError(f"{self.path} was written by a newer aioverlay. Upgrade, or move the file away.")
        if self._pragma("user_version") != VERSION or self._pragma("quick_check(1)") != "ok":
            raise sqlite3.DatabaseError
        with suppress(sqlite3.OperationalError):  # while others have it open, the change waits for a later opening
            self._db.execute("PRAGMA journal_mode = WAL")  # a commit then waits for no disk, so it delays no reply

    def _pragma(self, name: str) -> Any:
        return self._db.execute(f"PRAGMA {name}").fetchall()[0][0]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            cause = getattr(error, "strerror", None) or error
            raise HistoryError(f"Cannot use {self.path}: {cause}. Check the disk's space and permissions.") from None
        except sqlite3.DatabaseError:
            raise HistoryError(f"{self.path} is damaged, and was left as it is. Move it away to start anew.") from None


def _storable(text: str) -> str:
    return redact(text).encode(errors="replace").decode()
