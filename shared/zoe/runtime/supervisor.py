"""Keeps the server and the services running, and ends them in order. Standard library only."""

import ctypes
import json
import logging
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field

from zoe.errors import SETUP_EXIT_CODE
from zoe.logs import start_logging
from zoe.runtime import RESPAWN_REASON

log = logging.getLogger("zoe")

_STOP_SECONDS = 19
_STEADY_SECONDS = 30  # A child that lasted this long restarts without backoff.
_SERVER_TRIES = 4
_PR_SET_PDEATHSIG = 1


@dataclass
class Child:
    name: str
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)
    #: For the server: the data folder's lock, and the file that says why it will not start.
    lock: int | None = None
    log: str = ""
    #: Shares the terminal with the user, and is not restarted.
    foreground: bool = False
    popen: subprocess.Popen[bytes] | None = None
    started_at: float = 0.0
    start_at: float = 0.0
    quick_exits: int = 0

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.popen = subprocess.Popen(
            self.command,
            env=os.environ | self.env,
            pass_fds=() if self.lock is None else (self.lock,),
            stdin=None if self.foreground else subprocess.DEVNULL,
            # Ctrl-C must reach the supervisor alone, or the server would stop first.
            process_group=None if self.foreground else 0,
            preexec_fn=_die_with_parent,
        )

    def plan_restart(self, code: int) -> None:
        now = time.monotonic()
        self.quick_exits = self.quick_exits + 1 if now - self.started_at < _STEADY_SECONDS else 1
        self.popen, self.start_at = None, now + min(0.05 * 2**self.quick_exits, 15)
        reason = f"killed by signal {-code}" if code < 0 else f"exited with status {code}"
        self.env[RESPAWN_REASON] = reason
        log.warning("Restarting %s: %s.", self.name, reason)


def supervise(children: list[Child]) -> int:
    signals = _signal_pipe()
    try:
        return _watch(children, signals)
    finally:
        _stop([child for child in children if child.lock is None])
        _stop([child for child in children if child.lock is not None])


def _watch(children: list[Child], signals: int) -> int:
    while True:
        for child in children:
            if child.popen and (code := child.popen.poll()) is not None:
                if child.foreground or code == SETUP_EXIT_CODE:
                    return code
                child.plan_restart(code)
                if child.log and code > 0 and child.quick_exits >= _SERVER_TRIES:
                    log.error("Cannot start %s: see %s.", child.name, child.log)
                    return SETUP_EXIT_CODE
            if child.popen is None and child.start_at <= time.monotonic():
                child.start()
        waits = [child.start_at - time.monotonic() for child in children if child.popen is None]
        ready, _, _ = select.select([signals], [], [], max(min(waits), 0) if waits else None)
        if ready and set(os.read(signals, 256)) - {signal.SIGCHLD}:
            return 0


def _stop(children: list[Child]) -> None:
    running = [child.popen for child in children if child.popen]
    for popen in running:
        popen.terminate()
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


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


if __name__ == "__main__":
    start_logging()
    sys.exit(supervise([Child(**child) for child in json.loads(sys.argv[1])]))
