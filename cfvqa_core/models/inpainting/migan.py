"""MI-GAN (Sargsyan et al. 2023), from its author's ONNX pipeline."""

import hashlib
import os
import threading
from pathlib import Path

import numpy as np
from PIL import Image

from cfvqa_core.base.box import Box
from cfvqa_core.base.errors import UserError
from cfvqa_core.models.inpainting.contract import Inpainter, InpainterInfo

REPOSITORY = "andraniksargsyan/migan"
FILE = "migan_pipeline_v2.onnx"
REVISION = "406830d0fa60666da0071c342ad2fbc8f30c5c64"
SHA256 = "6f1f3530a1a2324b19752018ce756088b07973cda8d7d890034ace5c8a48c40b"


def fetch_weights(patience: float | None = None) -> Path:
    """The published file. After `patience` seconds this gives up, and the download goes on."""
    from huggingface_hub import hf_hub_download

    found: list[Path | Exception] = []

    def download() -> None:
        try:
            found.append(Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION)))
        except Exception as error:
            found.append(error)

    thread = threading.Thread(target=download, daemon=True)
    thread.start()
    thread.join(patience)
    if not found:
        raise UserError(f"MI-GAN did not download within {patience:.0f} seconds.")
    if isinstance(found[0], Exception):
        raise UserError(f"MI-GAN could not be downloaded from huggingface.co/{REPOSITORY}.")
    if hashlib.sha256(found[0].read_bytes()).hexdigest() != SHA256:
        raise UserError(f"MI-GAN's download has the wrong checksum; delete {found[0]}.")
    return found[0]


class Model(Inpainter):
    def __init__(self, info: InpainterInfo) -> None:
        import onnxruntime

        super().__init__(info)
        path = info.file or fetch_weights()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            error = self._error_on_known_hole()
        except Exception as failure:  # onnxruntime's errors share no narrower class
            raise UserError(f"{path} does not run as an MI-GAN pipeline.") from failure
        if error > 30:
            raise UserError(f"{path} failed to fill a hole in a plain picture.")

    def _error_on_known_hole(self) -> float:
        """Mean error in levels of 255. A model that reads the mask the other way leaves it black."""
        plain, box = Image.new("RGB", (128, 96), (200, 150, 90)), Box(40, 30, 88, 66)
        difference = np.asarray(self.inpaint(plain, box), int) - np.asarray(plain)
        return float(np.abs(difference[box.slices]).mean())

    def _fill(self, pixels: np.ndarray, box: Box) -> np.ndarray:
        kept = np.full(pixels.shape[:2], 255, np.uint8)
        kept[box.slices] = 0
        inputs = {"image": pixels.transpose(2, 0, 1)[None].copy(), "mask": kept[None, None]}
        return np.asarray(self._session.run(["result"], inputs)[0][0].transpose(1, 2, 0))
