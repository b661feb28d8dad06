"""How much sooner an endpoint's answers come with 16 requests at once than with one.

The server is on loopback, and takes 200 ms for each. Usage: python benchmarks/endpoint.py
"""

import json
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.spec import ModelFile
from cfvqa_core.models.workers import start_workers

SECONDS, ROUNDS = 0.2, 20


class Server(ThreadingHTTPServer):
    request_queue_size = 64


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(SECONDS)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": "yes"}}]}).encode())

    def log_message(self, *_: object) -> None:
        pass


def answers_a_second(workspace: Workspace, name: str, concurrency: int) -> float:
    dataset = open_dataset(workspace, "sample")
    image = as_shown(dataset.image_path(dataset.items[0]))
    spec = describe_model(ModelFile(model=name, concurrency=concurrency))
    with start_workers() as workers:
        model, started = CachedModel(workspace, workers, spec, work=str(concurrency)), time.time()
        list(model.map(lambda n: model.answer(image, f"Is {n} on?"), range(ROUNDS * concurrency)))
        return model.requests / (time.time() - started)


def main() -> None:
    with Server(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        name = f"http://127.0.0.1:{server.server_port}/v1#stand-in"
        one, many = (answers_a_second(Workspace(Path(folder)), name, each) for each in (1, 16))
        server.shutdown()
    print(f"1 at once: {one:.1f} answers a second; 16 at once: {many:.1f}, {many / one:.1f} times")


if __name__ == "__main__":
    main()
