"""Reading for conflicts takes as long as the replay, so for a long conversation another core does it."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from ..claims.drift import conflicts
from ..core.analysis import Message
from ..core.log import Log
from ..core.report import Conflict

_WORTH_A_PROCESS = 300  # messages


@contextmanager
def searching(messages: list[Message]) -> Iterator[Callable[[], list[Conflict]]]:
    """Gives a function that waits for them. It does the work itself if no other process did."""
    with ExitStack() as stack:
        if not (child := _start(len(messages))):
            yield partial(_conflicts_in, messages)
            return
        stack.enter_context(child)
        reply = stack.enter_context(ThreadPoolExecutor(1)).submit(child.communicate, pickle.dumps(messages))
        stack.callback(child.kill)

        def result() -> list[Conflict]:
            output, _ = reply.result()
            with suppress(pickle.UnpicklingError, EOFError):
                return list(pickle.loads(output))
            return _conflicts_in(messages)

        yield result


def _start(length: int) -> subprocess.Popen[bytes] | None:
    """Not by `multiprocessing`, which would run the caller's own script a second time."""
    if length < _WORTH_A_PROCESS or os.cpu_count() == 1 or not sys.executable or hasattr(sys, "frozen"):
        return None
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
    except OSError:
        return None


def _conflicts_in(messages: list[Message]) -> list[Conflict]:
    log = Log()
    for message in messages:
        log.append(message)
    return conflicts(log)


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(_conflicts_in(pickle.load(sys.stdin.buffer))))
