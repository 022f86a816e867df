"""Waiting on conditions. Time-outs only bound a failure, so they are generous."""

import os
import time

from .client import EtcdError

TIMEOUT = float(os.environ.get("E2E_TIMEOUT", 90))


def wait_for(condition, what, timeout=TIMEOUT, interval=0.05, explain=str):
    """Return the first true result of condition(). An EtcdError or a failed assert in it means "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if result := condition():
                return result
            last = repr(result)
        except (EtcdError, AssertionError) as error:
            last = str(error)
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}; last: {last}\n{explain()}")
        time.sleep(interval)


def holds_for(seconds, condition, what, interval=0.1, explain=str):
    """Check that condition() stays true: the only way to show that something does not happen."""
    deadline = time.monotonic() + seconds
    while True:
        if not condition():
            raise AssertionError(f"no longer true: {what}\n{explain()}")
        if time.monotonic() > deadline:
            return
        time.sleep(interval)
