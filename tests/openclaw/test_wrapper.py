"""A parent that reads only the wrapper's stdout and its surfaces."""

import json
import signal
import subprocess
import sys

import aiohttp
import pytest

from tests.support import telegram as fake
from tests.support.deployment import ZOE, Running
from tests.support.http import free_port
from tests.support.openclaw import OpenClaw, why_not_here
from tests.support.waiting import until


class Parent:
    def __init__(self, folder, env, *args):
        self.port, self._out, log = free_port(), folder / "lines", folder / "log"
        command = [ZOE, "gateway", "run", "--startup-json", "--port", str(self.port), *args]
        with self._out.open("wb") as out, log.open("wb") as err:
            self.process = Running(
                command, env=env, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
        self.process.log = log

    @property
    def lines(self):
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    async def line(self, **fields):
        found = await until(lambda: [x for x in self.lines if fields.items() <= x.items()], 90)
        return found[0]

    async def get(self, path):
        async with aiohttp.request("GET", f"http://127.0.0.1:{self.port}{path}") as response:
            return response.status, await response.json()


@pytest.fixture
def gateway(folder, claude):
    if reason := why_not_here():
        pytest.skip(reason)
    return OpenClaw(folder, claude.url)


@pytest.fixture
def wrap(zoe, folder):
    def wrap(env, *args):
        parent = Parent(folder, env | {"ZOE_TIMEZONE": "UTC"}, *args)
        zoe.processes.append(parent.process)
        return parent

    return wrap


def with_accounts(gateway, telegram, **accounts):
    async def succeed(_):
        return True

    telegram._deleteWebhook = telegram._deleteMyCommands = telegram._setMyCommands = succeed
    gateway.configure(
        plugins={"allow": ["telegram"]},
        bindings=[{"agentId": "zoey", "match": {"channel": "telegram", "accountId": "*"}}],
        channels={"telegram": {"apiRoot": telegram.url, "accounts": accounts}},
    )


async def test_a_ready_start_and_a_clean_end(gateway, wrap, zoe, telegram):
    with_accounts(gateway, telegram, main={"botToken": fake.TOKEN})
    parent = wrap(gateway.env | gateway.settings, "--", *gateway.command)
    assert (await parent.line(phase="startup_complete"))["ready"]
    first, second, *_, healthy, _ = parent.lines
    assert (first["phase"], second["phase"]) == ("booting", "http_listening")
    assert (second["port"], healthy["status"]) == (gateway.port, "healthy")
    assert await parent.get("/readyz") == (200, {"ready": True, "failing": []})
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"ws://127.0.0.1:{parent.port}/ws") as socket,
    ):
        assert (await socket.receive_json())["payload"]["channels"]["telegram"][
            "status"
        ] == "healthy"

    late = await zoe.run("gateway", "status", "--json", **gateway.settings)
    assert (late.code, json.loads(late.out)["phase"]) == (0, "startup_complete")
    refused = await zoe.run(
        "gateway", "status", **gateway.settings | {"OPENCLAW_GATEWAY_TOKEN": "x"}
    )
    assert refused.code == 1 and "refused the token" in refused.out
    twice = await zoe.run("gateway", "run", "--", "true", **gateway.settings)
    assert twice.code == 78 and "already answers" in twice.err

    parent.process.terminate()
    assert await parent.process.exit_code() == 0
    assert (parent.lines[-1]["exitCode"], parent.lines[-1]["ready"]) == (0, False)
    assert (await zoe.run("gateway", "status", **gateway.settings)).code == 1


async def test_a_refused_channel_token_is_a_degraded_start(gateway, wrap, telegram):
    off = {"enabled": False, "botToken": "2:off"}
    with_accounts(gateway, telegram, bad={"botToken": "1:wrong"}, off=off, blank={})
    parent = wrap(gateway.env | gateway.settings, "--", *gateway.command)
    assert not (await parent.line(phase="startup_complete"))["ready"]
    assert "401" in (await parent.line(accountId="bad", status="failed"))["lastError"]
    _, snapshot = await parent.get("/startup")
    assert (snapshot["phase"], snapshot["live"]) == ("startup_degraded", True)
    accounts = snapshot["channels"]["telegram"]["accounts"]
    assert [accounts[name]["status"] for name in ("off", "blank")] == ["disabled", "unconfigured"]
    assert any(blocker.startswith("telegram/bad") for blocker in snapshot["blockers"])
    assert (await parent.get("/readyz"))[0] == 503


async def test_a_bad_configuration_is_a_failed_start(gateway, wrap):
    gateway.configure(nonsense=True)
    parent = wrap(gateway.env | gateway.settings, "--", *gateway.command)
    assert (await parent.line(phase="startup_failed"))["exitCode"] == 78
    assert await parent.process.exit_code() == 78
    assert [line["phase"] for line in parent.lines] == ["booting", "startup_failed"]


async def test_a_command_that_never_listens_is_stuck_and_gets_signals(wrap):
    heeding = "from signal import *; signal(SIGHUP, SIG_DFL)"  # Also if the tests run under nohup.
    silent = (sys.executable, "-uc", f"{heeding}; print('a log line'); pause()")
    env = {"OPENCLAW_URL": f"ws://127.0.0.1:{free_port()}"}
    parent = wrap(env, "--stuck-after", "1", "--", *silent)
    assert (await parent.line(stuck=True))["phase"] == "booting"
    assert (await parent.get("/startup"))[1]["blockers"][0].startswith("stuck")
    await until(lambda: "a log line" in parent.process.output)
    parent.process.send_signal(signal.SIGHUP)
    assert await parent.process.exit_code() == 128 + signal.SIGHUP
    assert parent.lines[-1]["phase"] == "startup_failed"


async def test_a_command_that_is_not_there_is_a_failed_start(wrap):
    parent = wrap({"OPENCLAW_URL": f"ws://127.0.0.1:{free_port()}"}, "--", "/no/such/gateway")
    assert "No such file" in (await parent.line(phase="startup_failed"))["error"]
    assert await parent.process.exit_code() == 78
