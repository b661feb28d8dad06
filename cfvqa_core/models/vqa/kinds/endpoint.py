"""A model behind an OpenAI-compatible endpoint, such as vLLM or Ollama serves."""

import base64
import io
import os
import re
import ssl
from typing import Any

import openai
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.vqa.completions import Completion, read_completion, server_message
from cfvqa_core.models.vqa.contract import Answer, ModelInfo, VQAModel
from cfvqa_core.models.vqa.failures import ModelError, failure, quote
from cfvqa_core.models.vqa.kinds import SHORT_ANSWER_PROMPT
from cfvqa_core.models.vqa.time_limit import HOW_TO_RAISE, seconds_an_answer

RETRIES = 4
CONNECT_SECONDS = 10
# The first is enough for a short answer. A model that reasons first is given the next ones.
TOKEN_LIMITS = (16, 4096, 32_768)
LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
REFUSALS = (400, 403, 422)

Options = dict[str, Any]


class Model(VQAModel):
    def __init__(self, info: ModelInfo) -> None:
        super().__init__(info)
        address, self._served_name = info.name.split("#", 1)
        self._key = os.environ.get("CFVQA_API_KEY", "").strip()
        if not re.fullmatch(r"[ -~]*", self._key):
            raise UserError("CFVQA_API_KEY holds a character that no key has. Copy the key again.")
        self._client = openai.OpenAI(
            base_url=address.rstrip("/").removesuffix("/chat/completions"),
            api_key=self._key or "unused",  # given none, the client would take OPENAI_API_KEY
            max_retries=RETRIES,
            timeout=openai.Timeout(seconds_an_answer(), connect=CONNECT_SECONDS),
            # Images and the key go to the address that was named, and to no proxy or redirect.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=False, verify=ssl.create_default_context()
            ),
        )
        self._options: Options = {"temperature": 0, "logprobs": True, "max_tokens": TOKEN_LIMITS[0]}

    def answer(self, image: Image.Image | None, question: str) -> Answer:
        messages = _messages(image, question)
        completion = self._complete(messages, question)
        while completion.finish_reason == "length" and self._allow_more_tokens():
            completion = self._complete(messages, question)
        return completion.said

    def _allow_more_tokens(self) -> bool:
        for name in LIMIT_NAMES:
            if name in self._options and self._options[name] < TOKEN_LIMITS[-1]:
                self._options[name] = next(n for n in TOKEN_LIMITS if n > self._options[name])
                return True
        return False

    def _complete(self, messages: Any, question: str) -> Completion:
        """Ask, without the options that the server refuses. Those that it names stay left out."""
        options, guessed = self._options, False
        while True:
            try:
                body = self._post(messages, options, question)
                break
            except openai.APIStatusError as error:
                if error.code == "content_filter":
                    return Completion("", None, "content_filter", None)
                if refused := _refused_option(error, options):
                    options = _without(options, refused)
                elif error.status_code in (400, 422) and "logprobs" in options:
                    options, guessed = _without(options, "logprobs"), True
                else:
                    raise self._refusal(error, question) from None
        if not guessed:
            self._options = options
        if completion := read_completion(body):
            return completion
        said = self._servers_words(body)
        raise self._failure(
            question, f"It did not answer as a chat completion.{said} Check the address."
        )

    def _post(self, messages: Any, options: Options, question: str) -> str:
        create = self._client.chat.completions.with_raw_response.create
        try:
            return create(
                model=self._served_name, messages=messages, extra_headers=self._headers(), **options
            ).text
        except openai.APITimeoutError:
            raise self._failure(question, f"It did not answer in time. {HOW_TO_RAISE}") from None
        except openai.APIConnectionError as error:
            cause = quote(str(error.__cause__ or error))
            raise self._failure(
                question,
                f"It did not answer after several tries ({cause}). Check that it is running.",
            ) from None

    def _headers(self) -> dict[str, Any]:
        """Leave out what the client takes from OPENAI_ variables, which is meant for OpenAI alone."""
        custom = re.findall(
            r"^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""), re.M
        )
        left_out = dict.fromkeys([*custom, "OpenAI-Organization", "OpenAI-Project"], openai.omit)
        return left_out | {"Authorization": f"Bearer {self._key}" if self._key else openai.omit}

    def _refusal(self, error: openai.APIStatusError, question: str) -> ModelError:
        status = error.status_code
        if status in (401, 403):
            fix = "Set CFVQA_API_KEY to its key."
        elif status == 429 or status >= 500:
            fix = "Try again later; finished work is kept."
        else:
            fix = f"Check the address, and that it serves {self._served_name!r} with images."
        said = self._servers_words(error.response.text)
        return self._failure(question, f"It answered with status {status}.{said} {fix}")

    def _servers_words(self, body: str) -> str:
        message = server_message(body)
        if self._key:
            message = message.replace(self._key, "[the key]")
        return f' The server says: "{quote(message)}"' if message else ""

    def _failure(self, question: str, what: str) -> ModelError:
        return failure(self.info.name, question, what)


def _messages(image: Image.Image | None, question: str) -> list[dict[str, object]]:
    if image is None:
        return [{"role": "user", "content": [{"type": "text", "text": question}]}]
    png = io.BytesIO()  # lossless, so that the model sees the pixels that participants see
    image.convert("RGB").save(png, "PNG", compress_level=1)
    picture = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    content = [
        {"type": "image_url", "image_url": {"url": picture}},
        {"type": "text", "text": SHORT_ANSWER_PROMPT.format(question=question)},
    ]
    return [{"role": "user", "content": content}]


def _refused_option(error: openai.APIStatusError, options: Options) -> str | None:
    if error.status_code not in REFUSALS:
        return None
    if error.param in options:
        return error.param
    message = server_message(error.response.text).lower()
    return next((name for name in options if name in message), None)


def _without(options: Options, refused: str) -> Options:
    rest = {name: value for name, value in options.items() if name != refused}
    if refused == "max_tokens":
        rest["max_completion_tokens"] = options[refused]
    return rest
