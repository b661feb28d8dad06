"""DETR: name the objects in a photo, and box them."""

import torch
from PIL import Image
from torch.nn.utils import fuse_conv_bn_weights
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from cfvqa_core.models.devices import best_device
from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.kernels import use_fastest_linear
from cfvqa_core.models.segmenting.contract import Detection
from cfvqa_core.models.segmenting.pixels import network_input

PIXELS = 640 * 480  # every image is scaled to about this many
FAINTEST = 0.3  # the lowest score that is reported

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
        """The surest first."""
        scale = (PIXELS / (image.width * image.height)) ** 0.5
        size = round(image.width * scale), round(image.height * scale)
        output = self._network(network_input(image, size).to(self._network.device))
        scores, classes = output.logits[0].softmax(-1)[:, :-1].max(-1)  # the last is "no object"
        centres, sizes = output.pred_boxes[0].split(2, dim=-1)
        bounds = torch.cat([centres - sizes / 2, centres + sizes / 2], -1).clamp(0, 1)
        labels = self._network.config.id2label
        return [
            Detection(labels[int(classes[at])], float(scores[at]), tuple(bounds[at].tolist()))
            for at in scores.argsort(descending=True)
            if scores[at] >= FAINTEST
        ]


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
