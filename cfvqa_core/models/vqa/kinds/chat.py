"""A chat VLM through transformers, asked with a fixed prompt for a short answer."""

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.devices import best_device
from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.vqa.contract import Answer, ModelInfo, VQAModel
from cfvqa_core.models.vqa.kinds import SHORT_ANSWER_PROMPT

MAX_ANSWER_TOKENS = 16


class Model(VQAModel):
    def __init__(self, info: ModelInfo) -> None:
        super().__init__(info)
        self._processor = pretrained(AutoProcessor, info.name, info.revision)
        if not getattr(self._processor, "chat_template", None):
            raise UserError(
                f"{info.name} has no chat template. Name its instruction-tuned version."
            )
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            # Study images are about one tile large; splitting would only enlarge them.
            self._processor.image_processor.do_image_splitting = False
        device = best_device()
        precision = torch.float32 if device.type == "cpu" else "auto"
        network = pretrained(AutoModelForImageTextToText, info.name, info.revision, dtype=precision)
        self._network = network.to(device).eval()

    @torch.no_grad()
    def answer(self, image: Image.Image, question: str) -> Answer:
        for token in self._processor.tokenizer.all_special_tokens:
            question = question.replace(token, " ")
        content = [
            {"type": "image"},
            {"type": "text", "text": SHORT_ANSWER_PROMPT.format(question=question)},
        ]
        text = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self._processor(text=text, images=[image.convert("RGB")], return_tensors="pt")
        output = self._network.generate(
            **inputs.to(self._network.device),
            do_sample=False,
            max_new_tokens=MAX_ANSWER_TOKENS,
            output_logits=True,
            return_dict_in_generate=True,
        )
        tokens = output.sequences[0, -len(output.logits) :]
        chances = torch.cat(output.logits).float().softmax(-1)[range(len(tokens)), tokens]
        answer = self._processor.decode(tokens, skip_special_tokens=True)
        return Answer(answer.strip().removesuffix("."), float(chances.prod()))
