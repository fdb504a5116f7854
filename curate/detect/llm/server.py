"""An OpenAI-compatible server, asked several questions at once."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from curate.base.errors import CurateError, require_extra
from curate.detect.llm.question import REPLY_FORMAT, Chances, Question, message_for, read_reply

KEY, CONCURRENCY, TIMEOUT = "CURATE_LLM_KEY", "CURATE_LLM_CONCURRENCY", "CURATE_LLM_TIMEOUT"
RETRIES = 2
# With the client's back-off these outlast a limit per minute.
RATE_LIMIT_RETRIES = 14
# Some models refuse some of these. The limit on tokens leaves room for reasoning.
_OPTIONS = {"temperature": 0, "logprobs": True, "top_logprobs": 20, "max_completion_tokens": 2048}
_HEADERS = {"host", "accept", "accept-encoding", "content-length", "content-type", "user-agent"}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_TEST_MESSAGE = message_for("The library opens at nine.")
_AGAIN = "then run the same command again: no verdict is lost."


class Failure(NamedTuple):
    cause: str
    cure: str
    status: int | None = None
    # The server's own words, which may quote the question.
    detail: str = ""


class Server:
    def __init__(self, model: str, url: str | None) -> None:
        require_extra("llm", "openai", f"--detector llm:{model}")
        if not model.strip():
            raise CurateError("--detector llm: names no model. Give llm:MODEL, as the server calls it.")
        self.model, self.url = model, _checked(url)
        self._concurrency, self._timeout = _number(CONCURRENCY, 8), _number(TIMEOUT, 120)
        self._key = os.environ.get(KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise CurateError(f"{KEY} holds a character that no key has. Copy the key again.")
        self._options, self._is_checked = dict(_OPTIONS), False

    def replies(self, questions: Iterable[Question]) -> Iterator[dict[Question, Chances | Failure]]:
        """As they arrive. If a test question fails too, the fault is the server's, and this raises."""
        waiting = iter(questions)
        running: dict[Future[Chances | Failure], Question] = {}
        with ThreadPoolExecutor(self._concurrency) as pool:
            while True:
                for question in islice(waiting, self._concurrency - len(running)):
                    if not self._is_checked:
                        self._check(question.instructions)
                    running[pool.submit(self._ask, question)] = question
                if not running:
                    return
                done = wait(running, return_when=FIRST_COMPLETED).done
                if any(isinstance(future.result(), Failure) for future in done):
                    # The others are paid for, so they are kept before the run may stop.
                    done = wait(running).done
                replies = {running.pop(future): future.result() for future in done}
                yield replies
                failed = {asked: reply for asked, reply in replies.items() if isinstance(reply, Failure)}
                for failure in failed.values():
                    if failure.status == 429:
                        raise self._error(failure._replace(detail=""))
                if failed:
                    self._check(next(iter(failed)).instructions)

    def _check(self, instructions: str) -> None:
        """Options are given up only here, where no corpus text can be behind the server's complaint."""
        while isinstance(reply := self._ask(Question(instructions, _TEST_MESSAGE)), Failure):
            refused = [name for name in self._options if name.removeprefix("top_") in reply.detail]
            if reply.status not in (400, 403, 422) or not refused:
                raise self._error(reply)
            self._options = {name: value for name, value in self._options.items() if name not in refused}
        self._is_checked = True

    def _ask(self, question: Question, retries: int | None = None) -> Chances | Failure:
        import openai

        messages = [
            {"role": "system", "content": question.instructions},
            {"role": "user", "content": question.message},
        ]
        body = {"model": self.model, "messages": messages, "response_format": REPLY_FORMAT, **self._options}
        try:
            reply = self._client.post(
                "/chat/completions", body=body, cast_to=bytes, options={"max_retries": retries or RETRIES}
            )
        except openai.APITimeoutError:
            return Failure(
                f"gave no reply in {self._timeout} seconds", f"Raise {TIMEOUT} or lower {CONCURRENCY}"
            )
        except openai.APIConnectionError as error:
            return Failure(
                "can't be reached", "Start it or correct --llm-url", detail=str(error.__cause__ or "")
            )
        except openai.APIStatusError as error:
            if error.status_code == 429 and error.code != "insufficient_quota" and not retries:
                return self._ask(question, RATE_LIMIT_RETRIES)
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            return _refusal(error.status_code, str(said or ""))
        return read_reply(reply) or Failure(
            "gave a reply that is not a label", "Use a server and model that keep to a JSON schema"
        )

    @cached_property
    def _client(self) -> Any:
        import openai

        # A redirect or a needless proxy would take corpus text to a host that the user did not name.
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=urlsplit(self.url).hostname not in _THIS_MACHINE,
            event_hooks={"request": [self._sign]},
        )
        return openai.OpenAI(base_url=self.url, api_key="unused", timeout=self._timeout, http_client=http)

    def _sign(self, request: Any) -> None:
        """The client adds headers from OPENAI_* variables, which were not set for this server."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _error(self, failure: Failure) -> CurateError:
        # A server that refuses a key may quote a part of it.
        detail = "" if failure.status in (401, 403) else failure.detail
        detail = " ".join((detail.replace(self._key, "...") if self._key else detail).split())[:200]
        return CurateError(
            f"{self.url} {failure.cause}{f' ({detail})' if detail else ''}. {failure.cure}, {_AGAIN}"
        )


def _refusal(status: int, detail: str) -> Failure:
    if status in (401, 403):
        cure = f"Set {KEY} to a key that may use this model"
    elif status == 429:
        cure = f"Check your quota or lower {CONCURRENCY}"
    elif status >= 500:
        cure = "Wait for it or restart it"
    else:
        cure = "Check the model's name and --llm-url, which mostly ends in /v1"
    return Failure(f"answered with error {status}", cure, status, detail)


def _checked(url: str | None) -> str:
    """No error repeats the URL, which may hold a secret."""
    example = "such as http://localhost:8000/v1"
    if not url:
        raise CurateError(f"--detector llm:MODEL needs a server. Give its address as --llm-url, {example}.")
    if set(url) & set("@?#"):
        raise CurateError(
            f"--llm-url is stored with the run, so it can't hold a password or a query. Put the key in {KEY}."
        )
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not url.isprintable() or " " in url:
        raise CurateError(f"--llm-url is not an http or https address. Give one {example}.")
    return url.rstrip("/").removesuffix("/chat/completions")


def _number(variable: str, default: int) -> int:
    value = os.environ.get(variable, "").strip() or str(default)
    if not (value.isdecimal() and int(value)):
        raise CurateError(f"{variable} can't be {value!r}. Give a whole number from 1, or unset it.")
    return int(value)
