"""A model behind an OpenAI-compatible endpoint, such as OpenAI, Azure, vLLM or Ollama serves."""

import io
import json
import os
import re
from typing import Any
from urllib.parse import urlsplit

import urllib3

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.markup import data_url
from cfvqa_core.models.vqa.answer import (
    HOW_TO_RAISE,
    Answer,
    after_thought,
    model_error,
    quote,
    seconds_an_answer,
)
from cfvqa_core.models.vqa.kinds.completions import LIMIT_NAMES, Completion, Problem, read_response
from cfvqa_core.models.vqa.model import Picture, VQAModel, lossless, pixels_of
from cfvqa_core.models.vqa.spec import MOST_AT_ONCE, ModelSpec

CONNECT_SECONDS = 10
TOKEN_LIMIT, REASONING_TOKEN_LIMIT = 4096, 32_768
LARGEST_PNG, LARGEST_RESPONSE = 1_000_000, 50_000_000  # bytes
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0
# The seconds of pauses after which one request is given up.
PATIENCE = {"busy": 900.0, "failing": 90.0, "never reached": 7.0}
MOST_LATE = 1  # tries that run out of time, before one more is the last
_LATE = Problem(408)

Options = dict[str, Any]


class Unavailable(UserError):
    """The server takes no requests now, whatever they ask."""


class Model(VQAModel):
    """Any number of threads may ask it at once."""

    takes_files = True

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        address, settings = urlsplit(spec.name), spec.settings
        path = address.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._url = address._replace(path=path, fragment="").geturl()
        self._served_name = address.fragment
        self._key = os.environ.get(settings.key_variable, "").strip()
        if not re.fullmatch(r"[ -~]*", self._key):
            raise UserError(
                f"{settings.key_variable} holds a character that no key has. Copy the key again."
            )
        self._headers = {"Content-Type": "application/json", "User-Agent": "cfvqa"}
        if self._key:
            self._headers["Authorization"] = f"Bearer {self._key}"
        if self._key and address.query:
            self._headers["api-key"] = self._key  # where Azure looks for it
        # Pictures and the key go to the address that was named, by no redirect or unnamed proxy.
        pool: Options = {"maxsize": MOST_AT_ONCE, "retries": False}
        self._http = (
            urllib3.ProxyManager(settings.proxy, **pool)
            if settings.proxy
            else urllib3.PoolManager(**pool)
        )
        usual = {"temperature": 0, "logprobs": True, "max_tokens": TOKEN_LIMIT}
        if any(name in settings.request for name in LIMIT_NAMES):
            del usual["max_tokens"]
        self._options = {name: usual[name] for name in usual if name not in settings.request}
        """What cfvqa adds by itself, less what the server has refused."""
        self._reached = False

    @staticmethod
    def check_name(name: str) -> None:
        example = "Write it as http://localhost:11434/v1#llava."
        try:
            address = urlsplit(name)
            host, _ = address.hostname, address.port
        except ValueError:
            raise UserError(f"The endpoint's address cannot be read. {example}") from None
        if "@" in address.netloc or not re.fullmatch(r"(api-version=[\w.-]+)?", address.query):
            raise UserError(
                "An endpoint's address is stored, so keep the key out of it: set CFVQA_API_KEY. "
                "Only api-version may follow a question mark."
            )
        if not host:
            raise UserError(f"The endpoint's address has no host. {example}")
        if not address.fragment:
            raise UserError(f"Name the endpoint's model after a #, as in {name}#llava.")

    def shown_request(self, image: Picture, question: str) -> dict[str, Any]:
        request = super().shown_request(image, question)
        return self._body(request["messages"], self._options)

    def _reply(self, image: Picture | None, text: str) -> Answer:
        picture = image and {"type": "image_url", "image_url": {"url": _data_url(image)}}
        messages, options = self._messages(picture or None, text), self._options
        while True:
            said, options = self._complete(messages, options, text)
            is_still_thinking = said.failure == "too-long" and not after_thought(said.answer)
            limits = [name for name in LIMIT_NAMES if options.get(name) == TOKEN_LIMIT]
            if not (is_still_thinking and limits):
                return said
            options = self._options = options | {limits[0]: REASONING_TOKEN_LIMIT}

    def _complete(self, messages: Any, options: Options, text: str) -> tuple[Answer, Options]:
        """Ask, without those of cfvqa's own options that the server refuses."""
        is_guess = False
        while True:
            body = self._body(messages, options)
            result = self._post_patiently(json.dumps(body).encode(), text)
            if isinstance(result, Completion):
                self.meter.count(tokens=result.tokens)
                return result.said, options
            if result.is_filtered:
                return Answer("", None, "filtered"), options
            if result.is_out_of_tokens(body):
                return Answer("", None, "too-long"), options
            refused = result.refused_among([*self.spec.settings.request, *options])
            if not refused and result.status in (400, 422):
                # With no reason given, try without the options that leave the answer as it is.
                spare = [name for name in options if name != "temperature"]
                refused, is_guess = next(iter(spare), None), True
            if refused not in options:
                raise self._error(result, text)
            self.temperature_refused |= refused == "temperature"
            options = _without(options, refused, renaming=not is_guess)
            if not is_guess:
                self._options = options

    def _post_patiently(self, body: bytes, text: str) -> Completion | Problem:
        waited, pause, late = 0.0, FIRST_PAUSE, 0
        while True:
            with self.meter.sending():
                result = self._post(body)
                if isinstance(result, Completion):
                    self.meter.speed_up()
                    return result
                late += result is _LATE
                if result.is_out_of_credit or result.status == 401 or late > MOST_LATE:
                    raise self._error(result, text)
                if result.is_filtered or not result.may_pass:
                    return result
                state = "busy" if result.status == 429 else "failing"
                seconds = result.retry_after or pause
                patience = PATIENCE[state if self._reached else "never reached"]
                if waited + seconds > min(patience, self.meter.most_wait):
                    raise self._error(result, text)
                self.meter.back_off(seconds, f"{urlsplit(self._url).netloc} is {state}.")
            waited, pause = waited + max(seconds, pause), min(1.6 * pause, LONGEST_PAUSE)

    def _post(self, body: bytes) -> Completion | Problem:
        timeout = urllib3.Timeout(connect=CONNECT_SECONDS, read=seconds_an_answer())
        try:
            response = self._http.request(
                "POST",
                self._url,
                body=body,
                headers=self._headers,
                timeout=timeout,
                redirect=False,
                preload_content=False,
            )
            data = response.read(LARGEST_RESPONSE)
        except urllib3.exceptions.ReadTimeoutError:
            self._reached = True
            return _LATE
        except urllib3.exceptions.HTTPError as error:
            return Problem(0, str(error.__cause__ or error))
        self._reached = True
        return read_response(response.status, data.decode(errors="replace"), _retry_after(response))

    def _body(self, messages: Any, options: Options) -> Options:
        return (
            options
            | self.spec.settings.request
            | {"model": self._served_name, "messages": messages}
        )

    def _error(self, problem: Problem, text: str) -> UserError:
        name, status, kept = self.spec.name, problem.status, "Finished work is kept."
        words = quote(
            problem.message.replace(self._key, "[the key]") if self._key else problem.message
        )
        if not status:
            return Unavailable(f"{name} did not answer ({words}). Check that it is running. {kept}")
        says = f' The server says: "{words}"' if words else ""
        if problem.is_out_of_credit:
            return Unavailable(
                f"{name} has no quota left.{says} Add to it, and run this again. {kept}"
            )
        if status in (401, 403):
            variable = self.spec.settings.key_variable
            return Unavailable(f"{name} refused the key.{says} Set {variable} to its key.")
        if status == 429:
            return Unavailable(f"{name} is still too busy.{says} Try again later. {kept}")
        if problem is _LATE:
            what = f"It did not answer in time. {HOW_TO_RAISE} {kept}"
        elif status == 200:
            what = f"It did not answer as a chat completion.{says} Check the address."
        elif problem.may_pass:
            what = f"It kept answering with status {status}.{says} Try again later. {kept}"
        elif stated := problem.refused_among(self.spec.settings.request):
            what = f"It refused {stated}.{says} Change that under [request] in the model file."
        else:
            fix = f"Check the address, and that it serves {self._served_name!r} with images."
            what = f"It answered with status {status}.{says} {fix}"
        return model_error(name, text, what)


def _data_url(image: Picture) -> str:
    """A JPEG goes as it is. Pixels lose nothing, unless that would take megabytes."""
    if isinstance(image, bytes) and image.startswith(b"\xff\xd8"):
        return data_url(image)
    if len(png := lossless(pixels_of(image))) <= LARGEST_PNG:
        return data_url(png, "image/png")
    pixels_of(image).save(file := io.BytesIO(), "JPEG", quality=92)
    return data_url(file.getvalue())


def _retry_after(response: urllib3.BaseHTTPResponse) -> float:
    given = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", given):
        return float(given)
    try:
        return urllib3.Retry().parse_retry_after(given)  # a date
    except urllib3.exceptions.InvalidHeader:
        return 0


def _without(options: Options, refused: str, renaming: bool) -> Options:
    rest = {name: value for name, value in options.items() if name != refused}
    if renaming and refused == "max_tokens":
        rest["max_completion_tokens"] = options[refused]
    return rest
