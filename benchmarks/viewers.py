"""Viewers that speak Streamlit's websocket protocol as a browser does, without drawing anything.

Real viewers draw on their own machines; ten browsers here would measure the browsers.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect


def open_socket(url: str) -> ClientConnection:
    address = url.replace("http", "ws") + "/_stcore/stream"
    return connect(address, subprotocols=["streamlit"], origin=url, max_size=None, proxy=None)


def run_page(
    socket: ClientConnection, page: str, query: str = "", fragment: str = ""
) -> list[ForwardMsg]:
    request, replies = BackMsg(), []
    state = request.rerun_script
    state.page_name, state.query_string = page, query
    state.fragment_id, state.is_auto_rerun = fragment, bool(fragment)
    socket.send(request.SerializeToString())
    while not replies or not replies[-1].HasField("script_finished"):
        replies.append(ForwardMsg.FromString(socket.recv(120)))
    if any(reply.delta.new_element.HasField("exception") for reply in replies):
        raise RuntimeError(f"the {page} page failed")
    return replies


@contextmanager
def dashboards(url: str, token: str, count: int) -> Iterator[list[int]]:
    """Keep dashboards refreshing. Gives the number of charts in each refresh so far."""
    stop, loaded, charts = threading.Event(), threading.Barrier(count + 1, timeout=120), []

    def watch(number: int) -> None:
        with open_socket(url) as socket:
            replies = run_page(socket, "results", f"view={token}")
            timer = next(reply.auto_rerun for reply in replies if reply.HasField("auto_rerun"))
            loaded.wait()
            stop.wait(timer.interval * number / count)
            while not stop.wait(timer.interval):
                replies = run_page(socket, "results", f"view={token}", timer.fragment_id)
                charts.append(
                    sum("vega" in (r.delta.new_element.WhichOneof("type") or "") for r in replies)
                )

    with ThreadPoolExecutor(count + 1) as threads:
        watching = [threads.submit(watch, number) for number in range(count)]
        try:
            loaded.wait()
            yield charts
        finally:
            stop.set()
            for each in watching:
                each.result()
