"""`zoe gateway`: the subcommands for OpenClaw."""

import typer

from zoe.settings import load_settings

app = typer.Typer(help="Pair with, run or inspect an OpenClaw gateway.", no_args_is_help=True)


@app.command()
def pair() -> None:
    """Have the gateway approve ZOE's key. This is needed once."""
    import anyio

    from zoe.openclaw.pairing import pair

    anyio.run(pair, load_settings())
