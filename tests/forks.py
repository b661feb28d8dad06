"""Start a real server in a fork of a process that has done its imports, which saves seconds each time."""

import multiprocessing
import os
import sys
from types import ModuleType
from unittest import mock

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "forks",
        "cfvqa_core.cli",
        "cfvqa_core.web.model.reports",
        "cfvqa_core.web.participant.routes",
        "cfvqa_core.web.results.page",
        "cfvqa_core.web.server.launch",
        "streamlit.web.server.starlette",
        "uvicorn",
    ]
)


class ForkedCommand(_FORKS.Process):
    """`cfvqa ARGUMENTS`, with the methods of a `subprocess.Popen`. It runs no exit handlers."""

    def __init__(self, arguments, environment):
        super().__init__()
        self.arguments, self.environment = arguments, environment
        # Streamlit's test runner leaves a page as the main module, which the fork would run.
        with mock.patch.dict(sys.modules, __main__=ModuleType("__main__")):
            self.start()

    def run(self):
        from cfvqa_core.cli import main

        os.environ.clear()
        os.environ.update(self.environment)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.argv = ["cfvqa", *self.arguments]
        main()

    def poll(self):
        return self.exitcode

    def wait(self, timeout=None):
        self.join(timeout)
        return self.exitcode
