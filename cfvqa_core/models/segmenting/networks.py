"""The two networks: DETR names and boxes objects, and SAM 2.1 outlines them."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image
from torch.nn.utils import fuse_conv_bn_weights
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig, Sam2Config, Sam2Model

from cfvqa_core.base.region import Region
from cfvqa_core.datasets.objects import TRACE, Detection
from cfvqa_core.models.devices import best_device
from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.kernels import use_fastest_linear
from cfvqa_core.models.segmenting.segments import Click, Segment

MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
SIDE = 512  # half of what SAM was trained at, for under a quarter of the time
PIXELS = 640 * 480  # DETR gets every image at about this many

# The checkpoint names its backbone's weights as timm does, which needs torchvision. These patterns
# give the names of the same weights in transformers' own ResNet.
_STEM = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
}
_BLOCK = {
    "downsample.0": "shortcut.convolution",
    "downsample.1": "shortcut.normalization",
    **{f"conv{layer + 1}": f"layer.{layer}.convolution" for layer in range(3)},
    **{f"bn{layer + 1}": f"layer.{layer}.normalization" for layer in range(3)},
}
_RENAMED = _STEM | {
    rf"layer{stage + 1}\.(\d+)\.{old}\.": rf"encoder.stages.{stage}.layers.\1.{new}."
    for stage in range(4)
    for old, new in _BLOCK.items()
}

Embedding = list[np.ndarray]


def _network_input(image: Image.Image, size: tuple[int, int]) -> torch.Tensor:
    """float32 [1, 3, height, width], with channels last in memory, where convolutions are fastest.

    The networks' own processors would need torchvision.
    """
    values = np.asarray(image.resize(size, Image.Resampling.BILINEAR), np.float32) / 255
    normalised = (values - np.array(MEAN, np.float32)) / np.array(SPREAD, np.float32)
    return torch.from_numpy(normalised)[None].permute(0, 3, 1, 2)


class Detector:
    def __init__(self, name: str, revision: str) -> None:
        config = pretrained(DetrConfig, name, revision)
        config.backbone_config = ResNetConfig(out_features=["stage4"])
        network = pretrained(
            DetrForObjectDetection, name, revision, config=config, key_mapping=_RENAMED
        )
        _fold_normalisation(network)
        self._network = network.to(best_device(), memory_format=torch.channels_last).eval()
        use_fastest_linear(self._network)

    @torch.inference_mode()
    def detect(self, image: Image.Image) -> list[Detection]:
        """Each class that a box could be, however faintly. The surest comes first."""
        scale = (PIXELS / (image.width * image.height)) ** 0.5
        size = round(image.width * scale), round(image.height * scale)
        output = self._network(_network_input(image, size).to(self._network.device))
        scores = output.logits[0].softmax(-1)[:, :-1].cpu()  # the last is "no object"
        centres, sizes = output.pred_boxes[0].split(2, dim=-1)
        bounds = torch.cat([centres - sizes / 2, centres + sizes / 2], -1).clamp(0, 1)
        labels = self._network.config.id2label
        found = [
            Detection(labels[kind], float(scores[box, kind]), tuple(bounds[box].tolist()))
            for box, kind in (scores >= TRACE).nonzero().tolist()
        ]
        return sorted(found, key=lambda each: -each.score)


def _fold_normalisation(network: torch.nn.Module) -> None:
    """Fold each fixed batch norm into the convolution before it, which saves two passes over memory."""
    for layer in list(network.modules()):
        convolution = getattr(layer, "convolution", None)
        norm = getattr(layer, "normalization", None)
        if convolution and norm:
            statistics = norm.running_mean, norm.running_var, 1e-5
            convolution.weight, convolution.bias = fuse_conv_bn_weights(
                convolution.weight, None, *statistics, norm.weight, norm.bias
            )
            layer.normalization = torch.nn.Identity()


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
        pixels = _network_input(image, (SIDE, SIDE)).to(self._network.device)
        levels = self._network.get_image_embeddings(pixels)
        return [each.contiguous().cpu().numpy() for each in levels]

    @torch.inference_mode()
    def in_box(self, embedding: Embedding, found: Detection, size: tuple[int, int]) -> Segment:
        box = self._tensor([[found.bounds]]) * SIDE
        output = self._decode(embedding, input_boxes=box, multimask_output=False)
        return Segment(_region(output.pred_masks[0, 0, 0], size), found.score, found.label)

    @torch.inference_mode()
    def under(
        self, embedding: Embedding, clicks: Sequence[Click], size: tuple[int, int]
    ) -> list[Segment]:
        """Three readings of the clicks, such as a pocket, the shirt and the person."""
        output = self._decode(
            embedding,
            input_points=self._tensor([[[(click.x, click.y) for click in clicks]]]) * SIDE,
            input_labels=self._tensor([[[click.inside for click in clicks]]]).int(),
        )
        readings = zip(output.pred_masks[0, 0], output.iou_scores[0, 0], strict=True)
        return [Segment(_region(logits, size), float(score)) for logits, score in readings]

    def _decode(self, embedding: Embedding, **prompts: object) -> Any:
        return self._network(image_embeddings=list(map(self._tensor, embedding)), **prompts)

    def _tensor(self, values: object) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self._network.device)


def _region(logits: torch.Tensor, size: tuple[int, int]) -> Region:
    return Region(cv2.resize(np.asarray(logits.cpu()), size, interpolation=cv2.INTER_CUBIC) > 0)
