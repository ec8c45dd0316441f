"""Runs ZOE under load and faults, and exits with 1 if it broke a guarantee. See docs/chaos.md."""

import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import uvloop

from tests.chaos.run import run

parser = ArgumentParser(prog="python -m tests.chaos", description=__doc__)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--messages", type=int, default=10_000)
parser.add_argument("--kills", type=int, default=200)
args = parser.parse_args()
if args.messages < 10 or args.kills < 0:
    parser.error("give at least 10 messages, and 0 or more kills")

folder = Path(tempfile.mkdtemp(prefix="zoe-"))
print(f"The logs and the store are in {folder}, and stay there if the run fails.", flush=True)
outcome = uvloop.run(run(folder, args.seed, args.messages, args.kills))
print(outcome)
if outcome.failed:
    sys.exit(1)
shutil.rmtree(folder)
