"""Saved conversations: what was said and done, and the pages' addresses and titles. Never pages, sound or keys."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import platformdirs

from aioverlay.core.addresses import redact_values
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Visit
from aioverlay.core.redaction import clean_url, redact
from aioverlay.core.text import encodable
from aioverlay.core.transcript import Action, Transcript, Turn

BUSY_SECONDS = 20
OPENING_CHARS = 200
# Each entry takes the file to the next version. One that has been released is never edited.
MIGRATIONS = (
    (
        """CREATE TABLE conversations (
            id INTEGER PRIMARY KEY AUTOINCREMENT, updated REAL NOT NULL, backend TEXT NOT NULL, model TEXT NOT NULL)""",
        """CREATE TABLE turns (
            id INTEGER PRIMARY KEY, conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
            role TEXT NOT NULL, text TEXT NOT NULL, interrupted INTEGER NOT NULL, url TEXT, title TEXT)""",
        "CREATE INDEX turns_by_conversation ON turns (conversation)",
        "CREATE INDEX conversations_by_time ON conversations (updated)",
    ),
    (
        "ALTER TABLE conversations ADD COLUMN on_device INTEGER NOT NULL DEFAULT 0",
        "UPDATE conversations SET on_device = backend = 'local'",
        "ALTER TABLE turns ADD COLUMN others TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE turns ADD COLUMN actions TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE turns ADD COLUMN piped INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE turns ADD COLUMN reply_to INTEGER",
        """UPDATE turns SET reply_to = (
            SELECT max(id) FROM turns asked WHERE conversation = turns.conversation AND role = 'user' AND id < turns.id)
            WHERE role = 'assistant'""",
    ),
)
VERSION = len(MIGRATIONS)
SUMMARIES = """
    SELECT id, updated, backend, model,
        (SELECT count(*) FROM turns WHERE conversation = c.id),
        (SELECT substr(text, 1, 1000) FROM turns WHERE conversation = c.id ORDER BY id LIMIT 1),
        (SELECT title FROM turns WHERE conversation = c.id ORDER BY id DESC LIMIT 1),
        on_device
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
    on_device: bool  # At least one of its turns was.


class Place(NamedTuple):
    """Where the next turn goes: its conversation, and the id of the question that a reply would answer."""

    conversation: int
    question: int | None


def history_path() -> Path:
    return platformdirs.user_data_path("aioverlay", appauthor=False) / "history.db"


class History:
    """Any number of processes may share the file. Unless `create` is set, a missing file is an empty history.

    Secrets are removed as text is read, too, since an older version may have stored some.
    """

    def __init__(self, path: Path | None = None, *, create: bool = False, snapshot: bool = False) -> None:
        """A `snapshot` is a copy in memory, which needs no room on the disk and no right to write there."""
        self.path = path or history_path()
        with self._explained():
            if create and not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))  # SQLite gives its side files this mode.
            file = self.path if self.path.exists() and not snapshot else ":memory:"
            self._db = sqlite3.connect(file, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                if snapshot:
                    self._copy_file()
                self._prepare()
            except BaseException:
                self.close()
                raise

    @classmethod
    def for_reading(cls) -> Self:
        """Works on a full or read-only disk too."""
        try:
            return cls()
        except HistoryError:
            return cls(snapshot=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def add(self, place: Place | None, turn: Turn, backend: str, model: str, *, on_device: bool = False) -> Place:
        """Save a turn, in a new conversation if no place is given. Returns the place after it."""
        conversation, question = place or (None, None)
        page = _cleaned(turn.page) if turn.page else None
        with self._writing():
            cursor = self._db.execute(
                """INSERT INTO conversations VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
                SET updated = excluded.updated, backend = excluded.backend, model = excluded.model,
                    on_device = on_device OR excluded.on_device""",
                (conversation, time.time(), backend, _storable(model), on_device),
            )
            conversation = conversation or cursor.lastrowid or 0
            row = (
                *(conversation, turn.role, _storable(turn.text), turn.interrupted),
                *((page.url, page.title) if page else (None, None)),
                json.dumps([asdict(_cleaned(other)) for other in turn.others]),
                json.dumps([redact_values(asdict(action)) for action in turn.actions]),
                *(turn.piped, None if turn.role == "user" else question),
            )
            saved = self._db.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
        return Place(conversation, saved if turn.role == "user" else question)

    def end_of(self, conversation: int) -> Place:
        query = "SELECT max(id) FROM turns WHERE conversation = ? AND role = 'user'"
        with self._explained():
            return Place(conversation, self._db.execute(query, (conversation,)).fetchone()[0])

    def retract(self, place: Place) -> None:
        """Delete the question at this place, and its reply."""
        with self._writing():
            self._db.execute("DELETE FROM turns WHERE conversation = ? AND ? IN (id, reply_to)", place)

    def summaries(self, search: str = "", limit: int | None = None) -> list[Summary]:
        """The latest first. `search` is plain text, found in any letter case in a turn, a title or an address."""
        wanted = search.casefold()
        self._db.create_function("holds", -1, lambda *texts: wanted in "\n".join(filter(None, texts)).casefold())
        found = """WHERE EXISTS (SELECT 1 FROM turns WHERE conversation = c.id AND (holds(text, title, url)
            OR EXISTS (SELECT 1 FROM json_tree(others) WHERE holds(atom))))"""
        with self._explained():
            query = f"{SUMMARIES} {found if search else ''} ORDER BY updated DESC LIMIT ?"
            return [_summary(*row) for row in self._db.execute(query, (min(limit or -1, 2**31),))]

    def find(self, name: str | None) -> Summary:
        """The conversation with this id, or with None the latest."""
        with self._explained():
            if name is None:
                found = self.summaries(limit=1)
            else:
                rows = self._db.execute(f"{SUMMARIES} WHERE id = ?", (_storable(name),))
                found = [_summary(*row) for row in rows]
        if not found:
            raise InputError(
                f"There is no saved conversation {name}. `aioverlay history list` shows them."
                if name is not None
                else "There is no saved conversation yet."
            )
        return found[0]

    def transcript(self, conversation: int) -> Transcript:
        """Each reply follows its own question, even where two processes took turns at once."""
        transcript = Transcript()
        query = """SELECT role, text, interrupted, url, title, others, actions, piped FROM turns
            WHERE conversation = ? ORDER BY coalesce(reply_to, id), id"""
        with self._explained():
            for row in self._db.execute(query, (conversation,)):
                transcript.add(_turn(*row))
        return transcript

    def questions(self, limit: int) -> list[str]:
        """The user's latest turns, oldest first."""
        query = "SELECT text FROM turns WHERE role = 'user' AND length(text) < 10000 ORDER BY id DESC LIMIT ?"
        with self._explained():
            return [redact(text) for (text,) in self._db.execute(query, (limit,))][::-1]

    def delete(self, conversations: Sequence[int]) -> None:
        """Their text is overwritten in the file too."""
        with self._writing():
            self._db.executemany("DELETE FROM conversations WHERE id = ?", [(one,) for one in conversations])
        with self._explained():
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _prepare(self) -> None:
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL"):
            self._db.execute(f"PRAGMA {pragma}")
        version, is_empty = self._db.execute(
            "SELECT user_version, NOT EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_user_version"
        ).fetchone()
        if version > VERSION:
            raise HistoryError(f"{self.path} was written by a newer aioverlay. Upgrade, or move the file away.")
        if not (version > 0 or is_empty) or self._pragma("quick_check(1)") != "ok":
            raise sqlite3.DatabaseError
        if version < VERSION:
            with self._writing():  # The version is read again, since another process may have come first.
                for migration in MIGRATIONS[self._pragma("user_version") :]:
                    for statement in migration:
                        self._db.execute(statement)
                self._db.execute(f"PRAGMA user_version = {VERSION}")
        # With a write-ahead log, a commit waits for no disk. While others have the file open, the change is put off.
        with suppress(sqlite3.OperationalError):
            self._db.execute("PRAGMA journal_mode = WAL")

    def _copy_file(self) -> None:
        """SQLite reads a write-ahead log only through side files, so without a log it is told to make none."""
        log = self.path.with_name(f"{self.path.name}-wal")
        mode = "mode=ro&readonly_shm=1" if log.exists() and log.stat().st_size else "immutable=1"
        with closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?{mode}", uri=True)) as file:
            file.backup(self._db)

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
    return encodable(redact(text))


def _cleaned(visit: Visit) -> Visit:
    return Visit(clean_url(visit.url), redact(visit.title))


def _summary(*row: Any) -> Summary:
    number, updated, backend, model, turns, opening, title, on_device = row
    opening, title = redact(opening or "")[:OPENING_CHARS], redact(title or "")
    return Summary(number, updated, backend, model, turns, opening, title, bool(on_device))


def _turn(*row: Any) -> Turn:
    role, text, interrupted, url, title, others, actions, piped = row
    return Turn(
        role,
        redact(text),
        interrupted=bool(interrupted),
        page=None if url is None else _cleaned(Visit(url, title)),
        others=tuple(Visit(**other) for other in json.loads(others)),
        actions=tuple(Action(**action) for action in json.loads(actions)),
        piped=bool(piped),
    )
