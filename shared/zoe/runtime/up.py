"""`zoe up`: works out which processes to run, and becomes their supervisor."""

import json
import logging
import os
import stat
import sys
from dataclasses import asdict
from typing import NoReturn

from zoe.build import SERVICES
from zoe.runtime.embedded import lock_data_folder, server_command
from zoe.runtime.supervisor import Child
from zoe.settings import Settings

log = logging.getLogger("zoe")

DEFAULT_HTTP_PORT = 8470
_PYTHON = [sys.executable, "-P", "-m"]
_ZOE = [*_PYTHON, "zoe"]


def up(settings: Settings, workers: int) -> NoReturn:
    os.umask(0o077)
    lock = lock_data_folder(settings.data_dir)
    os.set_inheritable(lock, True)
    children = []
    if settings.redis_url is None:
        # The server shares the lock, so that two can never write to one folder.
        server_log = str(settings.data_dir / "redis.log")
        children.append(Child("the store", server_command(settings), lock=lock, log=server_log))
    port = DEFAULT_HTTP_PORT if settings.http_port is None else settings.http_port
    children.append(_run("the services", SERVICES, port))
    children += [_run(f"worker {number}", ("workers",), 0) for number in range(2, workers + 1)]
    if settings.bot_token is None:
        log.info(
            "No bot token, so the terminal is the front door (`zoe chat`). To add Telegram, get a"
            " token from @BotFather, put TELEGRAM_BOT_TOKEN=... in .env and start ZOE again."
        )
        if _has_input():
            children.append(Child("the chat", [*_ZOE, "chat", "--wait"], foreground=True))
    # A fresh interpreter sheds the command line's libraries, which would sit idle for months.
    plan = json.dumps([asdict(child) for child in children])
    os.execv(sys.executable, [*_PYTHON, "zoe.runtime.supervisor", plan])


def _run(name: str, services: tuple[str, ...], port: int) -> Child:
    return Child(name, [*_ZOE, "run", *services], {"ZOE_HTTP_PORT": str(port or "off")})


def _has_input() -> bool:
    """False under a service manager, which gives /dev/null and expects ZOE to keep running."""
    return os.isatty(0) or not stat.S_ISCHR(os.fstat(0).st_mode)
