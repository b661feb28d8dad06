"""A chat VLM through transformers, asked with a fixed prompt for a short answer."""

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.devices import best_device
from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.kernels import use_fastest_linear
from cfvqa_core.models.vqa.answer import whole_reply
from cfvqa_core.models.vqa.contract import Answer, ModelInfo, VQAModel
from cfvqa_core.models.vqa.kinds import SHORT_ANSWER_PROMPT

MAX_ANSWER_TOKENS = 2048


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
        # On a GPU the weights stay as they were published, since few large models fit in 32 bits.
        dtype = info.fast_dtype or ("float32" if device.type == "cpu" else "auto")
        network = pretrained(AutoModelForImageTextToText, info.name, info.revision, dtype=dtype)
        self._network = network.to(device).eval()
        # The image encoder alone: packed copies of the language model would double its memory.
        if (encoder := network.get_encoder(modality="image")) is not network:
            use_fastest_linear(encoder)

    @torch.no_grad()
    def answer(self, image: Image.Image | None, question: str) -> Answer:
        for token in self._processor.tokenizer.all_special_tokens:
            question = question.replace(token, " ")
        content = [{"type": "text", "text": question}]
        if image:
            prompt = SHORT_ANSWER_PROMPT.format(question=question)
            content = [{"type": "image"}, {"type": "text", "text": prompt}]
        text = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        start = self._processor.tokenizer.bos_token
        inputs = self._processor(
            text=text,
            images=[image.convert("RGB")] if image else None,
            add_special_tokens=not (start and text.startswith(start)),  # most templates write it
            return_tensors="pt",
        )
        output = self._network.generate(
            **inputs.to(self._network.device, dtype=self._network.dtype),
            do_sample=False,
            max_new_tokens=MAX_ANSWER_TOKENS,
            output_logits=True,
            return_dict_in_generate=True,
        )
        tokens = output.sequences[0, -len(output.logits) :]
        chances = torch.cat(output.logits).float().softmax(-1)[range(len(tokens)), tokens]
        answer = self._processor.decode(tokens, skip_special_tokens=True)
        cut_off = len(tokens) == MAX_ANSWER_TOKENS
        return whole_reply(answer, float(chances.prod()), "too-long" if cut_off else None)
