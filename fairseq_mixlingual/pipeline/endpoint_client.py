"""Requests to an OpenAI-compatible endpoint: several at once, and none paid for twice."""

import hashlib
import json
import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from fairseq_mixlingual.errors import FatalError, InputError, import_extra
from fairseq_mixlingual.files.journal import append_lines, whole_lines

T = TypeVar("T")
Result = TypeVar("Result")

KEY_VARIABLE = "OPENAI_API_KEY"
RETRIES = 6  # the client waits longer before each, or as long as Retry-After says
STOPPING_SECONDS = 10  # for the replies that are under way, and paid for, when we are stopped
_TOO_LONG = re.compile(r"context|too long|too large|too many tokens|max_model_len", re.IGNORECASE)
_DECLINED = re.compile(r"content_(filter|policy)|invalid_prompt")


class Reply(NamedTuple):
    text: str = ""
    is_cut: bool = False
    refusal: str = ""


class TooLong(InputError):
    """The request does not fit the model's context."""


class EndpointClient:
    def __init__(self, model: str, url: str, concurrency: int, timeout: float) -> None:
        self.model, self.url, self._concurrency = model, checked_url(url), concurrency
        self.usage: Counter[str] = Counter()
        self._openai = openai = import_extra("openai", "endpoint")
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} has characters that no key has; set it again")
        # Text goes to the named address alone: not on to another, and from here by no proxy.
        is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
        transport = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local)
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",
            timeout=timeout,
            max_retries=RETRIES,
            http_client=transport,
        )
        self._renamed: dict[str, str | None] = {}  # the parameters that this model rejects
        self._replies: dict[str, Reply] = {}
        self._failures: dict[str, InputError] = {}
        self._fatal: FatalError | None = None
        self._journal: Path | None = None
        self._lock = threading.Lock()

    def keep_replies(self, path: Path) -> None:
        end = 0
        for place, line in whole_lines(path):
            with suppress(TypeError, ValueError):  # a damaged reply is asked for again
                key, reply = json.loads(line)
                self._replies[key] = Reply(*reply)
            end = place + len(line)
        if path.exists():
            os.truncate(path, end)
        self._journal = path

    def map(self, function: Callable[[T], Result], items: Iterable[T]) -> list[Result]:
        """The results in order. `function` runs in several threads, and calls `complete`."""
        stopped = threading.Event()
        pool = ThreadPool(self._concurrency)  # unlike an executor's, its threads let a program end
        pending = pool.map_async(
            lambda item: None if stopped.is_set() else function(item), items, 1
        )
        try:
            return pending.get()  # type: ignore[return-value]
        finally:
            stopped.set()
            pending.wait(STOPPING_SECONDS)
            pool.close()

    def complete(self, message: str, attempt: int = 0, **options: Any) -> Reply:
        """An equal request gets the same answer at no cost, unless it is another `attempt`."""
        request = json.dumps([self.url, self.model, message, attempt, options], sort_keys=True)
        key = hashlib.sha256(request.encode()).hexdigest()[:32]
        if key not in self._replies:
            if failure := self._fatal or self._failures.get(key):
                raise failure
            try:
                reply = self._ask(message, options)
            except FatalError as error:
                self._fatal = error
                raise
            except InputError as error:
                self._failures[key] = error
                raise
            self._keep(key, reply)
        return self._replies[key]

    def _keep(self, key: str, reply: Reply) -> None:
        with self._lock:
            self._replies[key] = reply
            if self._journal:
                self._journal.touch(0o600)
                append_lines(self._journal, [[key, reply]])

    def _ask(self, message: str, options: dict[str, Any]) -> Reply:
        renamed = dict(self._renamed)
        sent = {new: value for name, value in options.items() if (new := renamed.get(name, name))}
        try:
            response = self._client.chat.completions.create(
                model=self.model, messages=[{"role": "user", "content": message}], **sent
            )
            return self._reply(response)
        except self._openai.APIStatusError as error:
            said = self._said(error)
            if error.status_code == 400 and (
                name := _rejected(error, sent.keys() & options.keys())
            ):
                # Reasoning models take no temperature, and count their limit under another name.
                self._renamed[name] = "max_completion_tokens" if name == "max_tokens" else None
                return self._ask(message, options)
            if _DECLINED.search(f"{error.code} {said}"):
                return Reply(refusal=said)
            raise self._refusal(error.status_code, f"{error.code}", said) from None
        except self._openai.APITimeoutError:
            raise InputError(f"{self.url} does not answer in time; raise --timeout") from None
        except self._openai.APIConnectionError:
            kind = InputError if self.usage else FatalError
            raise kind(f"{self.url} cannot be reached; check --base-url and the server") from None
        except (AttributeError, IndexError, TypeError, json.JSONDecodeError):
            kind = InputError if self.usage else FatalError
            raise kind(f"{self.url} sent no chat completion; check --base-url") from None

    def _reply(self, response: Any) -> Reply:
        choice = response.choices[0]
        with self._lock:
            self.usage["requests"] += 1
            for name in ("prompt_tokens", "completion_tokens"):
                self.usage[name] += getattr(response.usage, name, 0) or 0
        filtered = "its content filter stopped it" * (choice.finish_reason == "content_filter")
        refusal = getattr(choice.message, "refusal", None) or filtered
        text = (choice.message.content or "").encode(errors="ignore").decode()
        return Reply(self._private(text), choice.finish_reason == "length", self._private(refusal))

    def _refusal(self, status: int, code: str, said: str) -> InputError:
        start = f"{self.url} answers {status} ({said})"
        if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(f"{code} {said}")):
            return TooLong(f"{start}; lower --max-len, or allow the model more context")
        if status in (401, 403):
            return FatalError(f"{start}; set {KEY_VARIABLE} to a key that it accepts")
        if status == 404 or 300 <= status < 400:
            return FatalError(
                f"{start}; check the model's name, and --base-url, which often ends in /v1"
            )
        if status == 402 or "quota" in code:
            return FatalError(f"{start}; add credit, and run this again")
        if status == 429:
            return InputError(f"{start}; lower --concurrency, and run this again")
        return InputError(f"{start}; run this again")

    def _said(self, error: Any) -> str:
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        return " ".join(self._private(str(body or "no reason")).split())[:200]

    def _private(self, text: str) -> str:
        """A server may repeat the key. One such as "none" is no secret, but is a word."""
        return text.replace(self._key, "[the key]") if len(self._key) >= 8 else text


def _rejected(error: Any, names: Iterable[str]) -> str | None:
    """The parameter that a model does not take."""
    said = f"{error.code} {error.message}".lower()
    if "unsupported" not in said and "not support" not in said:
        return None
    return next((name for name in names if name == error.param or name in said), None)


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise InputError("--base-url is no address; write it as http://127.0.0.1:8080/v1")
    if parts.username or parts.password or parts.query:
        raise InputError(f"--base-url must hold no secret; put the key in {KEY_VARIABLE}")
    return url.rstrip("/")
