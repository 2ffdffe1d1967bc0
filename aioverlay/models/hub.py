"""Files from Hugging Face, or from the cache of its client.

That client drops an unfinished file, so the transfer is ours. It resumes at the last byte, and checks the hash.
"""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx2
from huggingface_hub import constants, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import build_hf_headers, validate_repo_id  # type: ignore[attr-defined]
from socksio import SOCKSError

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.network import failure, http_options

T = TypeVar("T")

RETRY_SECONDS = (1, 2, 4, 8, 15, 30, 30, 30)  # The waits between tries. They start over whenever new bytes arrive.
MAX_RETRY_AFTER_SECONDS = 300
MAX_REDIRECTS = 10
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_BLOCK_BYTES = 2**22


class DownloadError(AioverlayError):
    """Hugging Face cannot be reached, or does not send what it should."""


class _PassingError(DownloadError):
    """A failure that is worth another try."""

    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.wait = min(int(retry_after), MAX_RETRY_AFTER_SECONDS) if retry_after.isdecimal() else None


@dataclass(frozen=True)
class File:
    name: str
    size: int
    digest: str  # The hub's ETag: a large file's SHA-256, or a small one's id in Git.
    origin: str | Path  # An address, or a file in the cache.


class Repository:
    """One revision of a model's files. `waiting` is called often between tries, and may raise to stop them."""

    def __init__(self, name: str, revision: str, waiting: Callable[[], None]) -> None:
        validate_repo_id(name)
        self._name, self._revision, self._waiting = name, revision, waiting
        self._reached = False  # Until the hub has answered once, a failure to connect means that there is no network.

    def names(self) -> list[str]:
        """Also pins the revision, so that all files come from one commit."""
        try:
            return self._retrying(self._ask_names)
        except DownloadError:
            if not (config := self._cached("config.json")):
                raise
            return [file.name for file in config.parent.iterdir()]

    def file(self, name: str) -> File:
        if path := self._cached(name):
            return File(name, path.stat().st_size, path.resolve().name, path)  # The cache names a blob by its ETag.
        return self._retrying(lambda: self._describe(name))

    def download(self, file: File, folder: Path, report: Callable[[int], None]) -> None:
        """Completes the file in `folder`, reporting how many bytes it has. An exception leaves a part to go on from."""
        (target := folder / file.name).parent.mkdir(parents=True, exist_ok=True)
        for _ in range(2):
            target.touch()
            self._retrying(lambda: self._append(file, target, report), lambda: target.stat().st_size)
            if _matches(target, file, lambda: report(file.size)):
                return
            target.unlink()
        cure = f"Delete {file.origin.resolve()}" if isinstance(file.origin, Path) else "Check your proxy or mirror"
        raise DownloadError(f"{file.name} of {self._name} does not match its hash. {cure}, and try again.")

    def _cached(self, name: str) -> Path | None:
        found = try_to_load_from_cache(self._name, name, revision=self._revision)
        return Path(found) if isinstance(found, str) else None

    def _ask_names(self) -> list[str]:
        with self._request("GET", f"{constants.ENDPOINT}/api/models/{self._name}") as response:
            try:
                response.read()
                facts = response.json()
                self._revision = facts.get("sha") or self._revision
                return [file["rfilename"] for file in facts["siblings"]]
            except (ValueError, KeyError, TypeError, AttributeError):
                raise self._impostor() from None

    def _describe(self, name: str) -> File:
        with self._request("HEAD", url := hf_hub_url(self._name, name, revision=self._revision)) as response:
            size = response.headers.get("x-linked-size") or response.headers.get("content-length", "")
            etag = response.headers.get("x-linked-etag") or response.headers.get("etag")
        if not (size.isdecimal() and etag):
            raise self._impostor()
        return File(name, int(size), etag.removeprefix("W/").strip('"'), url)

    def _append(self, file: File, target: Path, report: Callable[[int], None]) -> None:
        report(size := target.stat().st_size)
        if size >= file.size:
            return
        with self._rest(file, size) as (size, pieces), target.open("ab") as output:
            output.truncate(size)
            for piece in pieces:
                size += output.write(piece)
                output.flush()
                report(size)
                if size > file.size:
                    return
        if size < file.size:
            raise _PassingError(f"Hugging Face sent only a part of {self._name}. Try again later.")

    @contextmanager
    def _rest(self, file: File, start: int) -> Iterator[tuple[int, Iterator[bytes]]]:
        """The file's bytes from `start`, with where they really begin: a server may ignore the range."""
        if isinstance(file.origin, Path):
            with file.origin.open("rb") as cached:
                yield cached.seek(start), iter(lambda: cached.read(_BLOCK_BYTES), b"")
        else:
            with self._request("GET", file.origin, {"Range": f"bytes={start}-"} if start else {}) as response:
                yield start if response.status_code == 206 else 0, response.iter_bytes()

    def _retrying(self, attempt: Callable[[], T], progress: Callable[[], int] = int) -> T:
        waits, furthest = iter(RETRY_SECONDS), progress()
        while True:
            try:
                return attempt()
            except _PassingError as error:
                if progress() > furthest:
                    waits, furthest = iter(RETRY_SECONDS), progress()
                if (wait := next(waits, None)) is None:
                    raise
                end = time.monotonic() + (wait if error.wait is None else error.wait)
            while time.monotonic() < end:
                self._waiting()
                time.sleep(0.1)

    @contextmanager
    def _request(self, method: str, url: str, more: dict[str, str] | None = None) -> Iterator[httpx2.Response]:
        """Each redirect gets its own client, since each host may have its own proxy."""
        if constants.HF_HUB_OFFLINE:
            raise DownloadError(
                f"HF_HUB_OFFLINE is set, and {constants.HF_HUB_CACHE} does not hold all of {self._name}. Unset it once."
            )
        headers = {**build_hf_headers(), "Accept-Encoding": "identity", **(more or {})}
        request = httpx2.Request(method, url, headers=headers)
        try:
            for _ in range(MAX_REDIRECTS):
                request.extensions = {"timeout": httpx2.Timeout(constants.HF_HUB_DOWNLOAD_TIMEOUT).as_dict()}
                client = httpx2.Client(**http_options(url := str(request.url)))
                with client, closing(client.send(request, stream=True)) as response:
                    self._reached = True
                    if response.is_error:
                        raise self._refusal(response)
                    if not response.next_request or (method == "HEAD" and "x-linked-etag" in response.headers):
                        yield response
                        return
                    request = response.next_request  # It carries the token only to the same host.
        except (httpx2.RequestError, SOCKSError) as error:
            if self._reached:
                raise _PassingError(
                    f"The download of {self._name} broke off: {failure(url, error)} The next try goes on from there."
                ) from None
            raise DownloadError(
                f"Cannot reach Hugging Face to fetch {self._name}: {failure(url, error)} "
                "The first run needs a network; later ones do not."
            ) from None
        raise self._impostor()

    def _refusal(self, response: httpx2.Response) -> AioverlayError:
        status, headers = response.status_code, response.headers
        if headers.get("x-error-code") == "GatedRepo":
            return InputError(
                f"{self._name} is gated. Ask for access at https://huggingface.co/{self._name}, "
                "then set HF_TOKEN or run `hf auth login`."
            )
        if status == 401 and "credentials" in headers.get("x-error-message", ""):
            return InputError("Hugging Face refused your token. Correct HF_TOKEN, or run `hf auth login`.")
        if status in (401, 403, 404):
            what = f"{response.url.path.rpartition('/')[2]} in " * (headers.get("x-error-code") == "EntryNotFound")
            return InputError(
                f"Hugging Face has no {what}{self._name} that you may download (HTTP {status}). Check the name."
            )
        message = f"Hugging Face did not send {self._name} (HTTP {status}). Try again later."
        if status in _PASSING_STATUSES:
            return _PassingError(message, headers.get("retry-after", ""))
        return DownloadError(message)

    def _impostor(self) -> DownloadError:
        return DownloadError(
            f"{constants.ENDPOINT} does not answer as Hugging Face does. Check HF_ENDPOINT, or sign in to the network."
        )


def _matches(path: Path, file: File, tick: Callable[[], None]) -> bool:
    """A mirror's ETag may be a plain SHA-1, or no hash at all. Then only the size can be checked."""
    if path.stat().st_size != file.size:
        return False
    if len(file.digest) not in (40, 64) or file.digest.strip("0123456789abcdef"):
        return True
    hashes = [hashlib.sha256()] if len(file.digest) == 64 else [hashlib.sha1(b"blob %d\0" % file.size), hashlib.sha1()]
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            tick()
            for each in hashes:
                each.update(block)
    return any(each.hexdigest() == file.digest for each in hashes)
