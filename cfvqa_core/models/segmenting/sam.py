"""SAM 2.1: outline what lies in a box, or under some clicks."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from PIL import Image
from transformers import Sam2Config, Sam2Model

from cfvqa_core.base.region import Region
from cfvqa_core.models.devices import best_device
from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.kernels import use_fastest_linear
from cfvqa_core.models.segmenting.contract import Click, Detection, Segment
from cfvqa_core.models.segmenting.pixels import network_input

SIDE = 512  # half of what it was trained at, for under a quarter of the time

Embedding = list[torch.Tensor]


class Outliner:
    def __init__(self, name: str, revision: str) -> None:
        config = pretrained(Sam2Config, name, revision)
        config.prompt_encoder_config.image_size = SIDE
        config.vision_config.backbone_feature_sizes = [[SIDE // step] * 2 for step in (4, 8, 16)]
        network = pretrained(Sam2Model, name, revision, config=config)
        self._network = network.to(best_device()).eval()
        use_fastest_linear(self._network)

    @torch.inference_mode()
    def embed(self, image: Image.Image) -> Embedding:
        """The slow part. Each outline then takes a few hundredths of that time."""
        pixels = network_input(image, (SIDE, SIDE)).to(self._network.device)
        return [each.contiguous() for each in self._network.get_image_embeddings(pixels)]

    @torch.inference_mode()
    def in_box(self, embedding: Embedding, found: Detection, size: tuple[int, int]) -> Segment:
        box = self._tensor([[found.bounds]]) * SIDE
        output = self._network(image_embeddings=embedding, input_boxes=box, multimask_output=False)
        return Segment(_region(output.pred_masks[0, 0, 0], size), found.score, found.label)

    @torch.inference_mode()
    def under(
        self, embedding: Embedding, clicks: Sequence[Click], size: tuple[int, int]
    ) -> list[Segment]:
        """Three readings of the clicks, such as a pocket, the shirt and the person."""
        output = self._network(
            image_embeddings=embedding,
            input_points=self._tensor([[[(click.x, click.y) for click in clicks]]]) * SIDE,
            input_labels=self._tensor([[[click.inside for click in clicks]]]).int(),
        )
        readings = zip(output.pred_masks[0, 0], output.iou_scores[0, 0], strict=True)
        return [Segment(_region(logits, size), float(score)) for logits, score in readings]

    def _tensor(self, values: object) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._network.device)


def _region(logits: torch.Tensor, size: tuple[int, int]) -> Region:
    return Region(cv2.resize(np.asarray(logits.cpu()), size, interpolation=cv2.INTER_CUBIC) > 0)
