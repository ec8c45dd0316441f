"""Keeps the server and the services running, and ends them in order. Standard library only."""

import json
import logging
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

from zoe.errors import SETUP_EXIT_CODE
from zoe.logs import start_logging
from zoe.runtime.child import Child, Plan
from zoe.startup.lines import failure_line, print_lines, startup_line

log = logging.getLogger("zoe")

_LOOK_SECONDS = 5
_STOP_SECONDS = 19
_SERVER_TRIES = 4


class Supervisor:
    def __init__(self, plans: list[Plan], startup_json: bool) -> None:
        self._children = [Child(plan) for plan in plans]
        #: Writes the startup lines while it lives, and records everyone's restarts.
        self._main = next(child for child in self._children if child.plan.kind == "services")
        self._print = print_lines if startup_json else lambda _: None
        self._failure = ""

    def run(self) -> int:
        signals = _signal_pipe()
        try:
            return self._watch(signals)
        finally:
            _stop([child for child in self._children if child.plan.kind != "server"])
            _stop([child for child in self._children if child.plan.kind == "server"])
            if self._failure:  # Only now can no other line follow it.
                self._print([failure_line(self._failure)])

    def _watch(self, signals: int) -> int:
        look_at = time.monotonic() + _LOOK_SECONDS
        while True:
            if look_at <= time.monotonic():
                look_at = time.monotonic() + _LOOK_SECONDS
                for child in self._children:
                    child.kill_if_frozen()
            for child in self._children:
                if child.popen and (code := child.popen.poll()) is not None:
                    if child.plan.kind == "chat":
                        return code
                    if failure := _hopeless(child, code):
                        self._failure = failure
                        return SETUP_EXIT_CODE
                    self._plan_restart(child, child.why_it_ended(code))
                if child.popen is None and child.start_at <= time.monotonic():
                    child.start()
            wake_at = min([look_at, *(c.start_at for c in self._children if c.popen is None)])
            ready, _, _ = select.select([signals], [], [], max(wake_at - time.monotonic(), 0))
            if ready and set(os.read(signals, 256)) - {signal.SIGCHLD}:
                log.info("Stopping. An answer in progress gets a few seconds to finish.")
                return 0

    def _plan_restart(self, child: Child, reason: str) -> None:
        child.plan_restart()
        news = f"Restarting {child.plan.name}: {reason}."
        log.warning("%s", news)
        self._main.link.send(f"{child.plan.name}\n{reason}")
        if child is self._main:
            self._print([startup_line("booting", ready=False, blockers=[news], reason=reason)])


def _hopeless(child: Child, code: int) -> str:
    """Why a restart would not help, if it would not."""
    if code == SETUP_EXIT_CODE:
        return child.last_words() or f"Cannot start {child.plan.name}."
    # A server that has worked before is tried for good, so the services live to tell the owner.
    never_ran = child.plan.kind == "server" and not child.has_answered
    if never_ran and code > 0 and child.quick_exits + 1 >= _SERVER_TRIES:
        failure = f"Cannot start {child.plan.name}: see {child.plan.log}."
        log.error("%s", failure)
        return failure
    return ""


def _stop(children: list[Child]) -> None:
    running = [child.popen for child in children if child.popen]
    for popen in running:
        popen.terminate()
        popen.send_signal(signal.SIGCONT)
    deadline = time.monotonic() + _STOP_SECONDS
    for popen in running:
        with suppress(subprocess.TimeoutExpired):
            popen.wait(deadline - time.monotonic())
        popen.kill()
        popen.wait()


def _signal_pipe() -> int:
    """A descriptor from which the number of each signal can be read."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda *_: None)
    return reader


if __name__ == "__main__":
    start_logging()
    orders = json.loads(sys.argv[1])
    sys.exit(Supervisor([Plan(**plan) for plan in orders["plans"]], orders["startup_json"]).run())
