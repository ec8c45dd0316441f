"""`zoe gateway pair`: the one-time approval of ZOE's device key."""

import shlex

import anyio

from zoe.bus.store import Store
from zoe.errors import SetupError
from zoe.openclaw.access import connect
from zoe.openclaw.errors import NotPaired, Unavailable
from zoe.settings import Settings

_SECONDS_TO_APPROVE = 600
_INSTRUCTIONS = """\
The gateway has ZOE's request. Approve it where the gateway runs:

    openclaw devices approve {request}

or, under compose:

    docker compose exec openclaw openclaw devices approve {request}

Waiting for that..."""


async def pair(settings: Settings) -> None:
    async with Store(settings, patient=False) as store:
        await store.check_format()
        shown = None
        with anyio.move_on_after(_SECONDS_TO_APPROVE):
            while True:
                try:
                    async with connect(settings, store):
                        print("Paired: all of ZOE's workers can use the gateway.")
                        return
                except NotPaired as pending:
                    if pending.request_id != shown:
                        shown = pending.request_id
                        print(_INSTRUCTIONS.format(request=shlex.quote(shown)), flush=True)
                except Unavailable as trouble:
                    raise SetupError(str(trouble)) from None
                await anyio.sleep(1)
    raise SetupError("The request was not approved in ten minutes: run this again.")
