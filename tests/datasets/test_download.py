"""`cfvqa data get` against a loopback server with the official layout."""

import io
import json
import zipfile
from http.server import BaseHTTPRequestHandler

import pytest
from fakes import block_image
from harness import cfvqa, free_port, serving
from PIL import Image

from cfvqa_core import UserError
from cfvqa_core.api.data import get_vqa_v2
from cfvqa_core.authoring.tasks.real_tests import ImageAllocation, count_tests
from cfvqa_core.datasets import download
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import encode
from cfvqa_core.judging.judge import RULES


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data if isinstance(data, bytes) else json.dumps(data))
    return buffer.getvalue()


def official_files():
    """Photos 1 to 60 have a question of their own; 61 to 100 share five, and every third has maps."""
    asked = {
        n: f"Is this scene {n}?" if n <= 60 else f"What color is block {n % 5}?"
        for n in range(1, 101)
    }
    v2 = [
        {"image_id": n, "question": text, "question_id": n * 1000 + 7} for n, text in asked.items()
    ]
    v1 = [
        {"image_id": n, "question": text.lower(), "question_id": n * 10 + 2}
        for n, text in asked.items()
    ]
    annotations = [
        {"question_id": n * 1000 + 7, "answers": [{"answer": block_image(n)[1]}] * 10}
        for n in asked
    ]
    png = io.BytesIO()
    Image.linear_gradient("L").resize((7, 7)).save(png, "PNG")
    contents = (
        {"v2_OpenEnded_mscoco_val2014_questions.json": {"questions": v2}},
        {"v2_mscoco_val2014_annotations.json": {"annotations": annotations}},
        {"OpenEnded_mscoco_val2014_questions.json": {"questions": v1}},
        {
            f"vqahat_val/{n * 10 + 2}_{k}.png": png.getvalue()
            for n in range(63, 101, 3)
            for k in (1, 2, 3)
        },
    )
    folder = "/cvmlp/vqa/mscoco/vqa"
    names = [
        f"{folder}/{name}_Val_mscoco.zip"
        for name in ("v2_Questions", "v2_Annotations", "Questions")
    ]
    photos = {
        f"/images.cocodataset.org/val2014/COCO_val2014_{n:012}.jpg": encode(block_image(n)[0])
        for n in asked
    }
    return (
        dict(zip([*names, "/vqa-hat/vqahat_val.zip"], map(zipped, contents), strict=True)) | photos
    )


@pytest.fixture
def mirror():
    class Mirror(BaseHTTPRequestHandler):
        files, requests, faults = official_files(), [], {}

        def do_GET(self):
            self.requests.append((self.path, self.headers["Range"]))
            fault = next(
                (left.pop() for part, left in self.faults.items() if part in self.path and left),
                None,
            )
            if fault == "busy" or self.path not in self.files:
                return self.send_error(503 if fault else 404)
            start = int((self.headers["Range"] or "bytes=0-")[6:-1])
            data = self.files[self.path][start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return self.wfile.write(data[: len(data) * 3 // 4] if fault == "cut" else data)

    with serving(Mirror) as Mirror.url:
        yield Mirror


def test_only_the_photos_for_the_papers_five_groups_are_fetched(workspace, mirror):
    mirror.faults.update({"Annotations": ["cut"], "vqahat": ["busy"]})
    result = cfvqa(workspace, "data", "get", "vqa-v2", "--images", 32, "--mirror", mirror.url)
    assert result["images"] == 32 == sum(".jpg" in path for path, _ in mirror.requests)
    assert any(ranged for path, ranged in mirror.requests if "Annotations" in path)
    dataset = open_dataset(workspace, "vqa-v2")
    assert all("block" in item.question and len(item.answers) == 10 for item in dataset.items)
    assert all(int(item.image[-7:-4]) % 3 == 0 for item in dataset.mapped_items())
    allocation = ImageAllocation(dataset, dataset.by_question.__getitem__, RULES, 0, need_maps=True)
    assert count_tests(allocation, 12) == 12  # a pool of ten, and its practice


def test_a_stopped_download_resumes_and_offline_is_explained(workspace, mirror, monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0,))
    with pytest.raises(UserError, match="online"):
        get_vqa_v2(workspace, 40, f"http://127.0.0.1:{free_port()}")
    mirror.faults["000099"] = ["busy"] * 2
    del mirror.files["/images.cocodataset.org/val2014/COCO_val2014_000000000098.jpg"]
    with pytest.raises(UserError, match="503"):
        get_vqa_v2(workspace, 40, mirror.url)
    dataset = get_vqa_v2(workspace, 40, mirror.url)
    assert len(dataset.by_image) == 39 and "000098" in dataset.skipped[0].where
    whole = [path for path, _ in mirror.requests if "00009" not in path]
    assert len(whole) == len(set(whole))
