"""`zoe run`, from the first line of its start to its exit."""

import gc
import sys

from zoe.build import SERVICES
from zoe.errors import SetupError, first_cause
from zoe.logs import run_main
from zoe.redaction import redact
from zoe.runtime import STARTUP_JSON
from zoe.runtime.imports import without_optional_imports
from zoe.runtime.link import Link, link_to_supervisor
from zoe.settings import load_settings
from zoe.startup.lines import now_ms, print_lines
from zoe.startup.state import StartupState


def main() -> None:
    gc.disable()  # Imports make many objects and no garbage. `run_services` turns it on again.
    names = {*sys.argv[1:]}
    link = link_to_supervisor()
    # A supervisor writes the first line itself, and alone knows whether a failure is the last.
    state = StartupState(
        print_lines if STARTUP_JSON in names else None, started_at=now_ms() if link else None
    )
    try:
        _run(names - {STARTUP_JSON}, state, link)
    except Exception as error:
        cause = first_cause(error)
        # Any other error's text may hold people's words.
        text = redact(str(cause)) if isinstance(cause, SetupError) else type(cause).__name__
        (link.send if link else state.fail)(text)
        raise


def _run(names: set[str], state: StartupState, link: Link | None) -> None:
    if unknown := names - set(SERVICES):
        raise SetupError(f"There is no service {min(unknown)}: choose from {', '.join(SERVICES)}.")
    settings, services = load_settings(), tuple(name for name in SERVICES if name in names)
    with without_optional_imports():
        import anyio

        from zoe.runtime.host import run_services

    anyio.run(run_services, settings, services, state, link, backend_options={"use_uvloop": True})


if __name__ == "__main__":
    run_main(main)
