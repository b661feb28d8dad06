"""MI-GAN (Sargsyan et al. 2023), from its author's ONNX pipeline."""

import hashlib
import os
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Box, Region
from cfvqa_core.models.inpainting.inpainter import Inpainter, InpainterInfo

REPOSITORY = "andraniksargsyan/migan"
FILE = "migan_pipeline_v2.onnx"
REVISION = "406830d0fa60666da0071c342ad2fbc8f30c5c64"
SHA256 = "6f1f3530a1a2324b19752018ce756088b07973cda8d7d890034ace5c8a48c40b"
# The pipeline blends its input back in for three pixels inside the mask that it is given.
MARGIN = 4
STAGE = "m4"  # change it when the same weights would give another fill, so that caches miss
# Mean errors, in levels of 255, that a fill of a plain picture may have.
MOST_ERROR, MOST_ERROR_AT_EDGE = 30, 15


def fetch_weights() -> Path:
    """The published file, downloaded if it is not here yet."""
    from huggingface_hub import hf_hub_download

    try:
        path = Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # the hub's errors share no narrower class
        raise UserError(
            f"MI-GAN could not be downloaded from huggingface.co/{REPOSITORY}."
        ) from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256:
        raise UserError(f"MI-GAN's download has the wrong checksum; delete {path}.")
    return path


class Model(Inpainter):
    def __init__(self, info: InpainterInfo) -> None:
        import onnxruntime

        super().__init__(info)
        path = info.file or fetch_weights()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            errors = self._errors_in_known_hole()
        except Exception as failure:  # onnxruntime's errors share no narrower class
            raise UserError(f"{path} does not run as an MI-GAN pipeline.") from failure
        if errors.mean() > MOST_ERROR:
            raise UserError(f"{path} failed to fill a hole in a plain picture.")
        edge = np.concatenate([errors[0], errors[-1], errors[:, 0], errors[:, -1]])
        if edge.mean() > MOST_ERROR_AT_EDGE:
            raise UserError(f"{path} leaves a dark frame around what it fills.")

    def _errors_in_known_hole(self) -> np.ndarray:
        """[h, w, 3] in levels of 255. A model that reads the mask the other way leaves it black."""
        plain, box = Image.new("RGB", (128, 96), (200, 150, 90)), Box(40, 30, 88, 66)
        difference = np.asarray(self.inpaint(plain, box), int) - np.asarray(plain)
        return np.asarray(np.abs(difference[box.slices]))

    def _fill(self, pixels: np.ndarray, region: Region) -> np.ndarray:
        square = np.ones((2 * MARGIN + 1, 2 * MARGIN + 1), np.uint8)
        grown = cv2.dilate(region.mask.astype(np.uint8), square)
        kept = np.where(grown, 0, 255).astype(np.uint8)
        inputs = {"image": pixels.transpose(2, 0, 1)[None].copy(), "mask": kept[None, None]}
        return np.asarray(self._session.run(["result"], inputs)[0][0].transpose(1, 2, 0))
