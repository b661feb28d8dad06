"""A model behind an OpenAI-compatible endpoint, such as vLLM or Ollama serves."""

import base64
import io
import math
import os

import urllib3
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.vqa.contract import Answer, VQAModel
from cfvqa_core.models.vqa.kinds import SHORT_ANSWER_PROMPT

TIMEOUT = urllib3.Timeout(connect=10, read=120)
RETRIES = urllib3.Retry(
    total=4,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
    retry_after_max=60,
)


class Model(VQAModel):
    def answer(self, image: Image.Image, question: str) -> Answer:
        address, model = self.info.name.split("#", 1)
        url = address.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        png = io.BytesIO()  # lossless, so that the model sees the pixels that participants see
        image.convert("RGB").save(png, "PNG", compress_level=1)
        picture = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
        content = [
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "text", "text": SHORT_ANSWER_PROMPT.format(question=question)},
        ]
        request = {
            "model": model,
            "messages": [{"role": "user", "content": content}],
            "temperature": 0,
            "max_tokens": 16,
        }
        response = _post(url, request | {"logprobs": True})
        if response.status == 400:  # some servers refuse to give confidences
            response = _post(url, request)
        if response.status != 200:
            fix = (
                "Set CFVQA_API_KEY to its key."
                if response.status in (401, 403)
                else (f"Check the address, and that it serves {model!r} with images.")
            )
            raise UserError(f"{url} answered with status {response.status}. {fix}")
        try:
            choice = response.json()["choices"][0]
            tokens = (choice.get("logprobs") or {}).get("content")
            confidence = math.exp(sum(token["logprob"] for token in tokens)) if tokens else None
            return Answer(choice["message"]["content"].strip().removesuffix("."), confidence)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise UserError(
                f"{url} did not answer as a chat completion. Check the address."
            ) from error


def _post(url: str, request: dict[str, object]) -> urllib3.BaseHTTPResponse:
    key = os.environ.get("CFVQA_API_KEY", "").strip()
    headers = {"Authorization": f"Bearer {key}"} if key else None
    try:
        return urllib3.request(
            "POST",
            url,
            json=request,
            headers=headers,
            timeout=TIMEOUT,
            retries=RETRIES,
            redirect=False,
        )
    except urllib3.exceptions.HTTPError as error:
        raise UserError(
            f"{url} did not answer after several tries. Check that it is running."
        ) from error
