import re
from dataclasses import fields
from pathlib import Path

from zoe.settings import Settings, parse_settings, read_env_file
from zoe_router.commands import COMMANDS

ROOT = Path(__file__).parents[2]


def first_cells(page, pattern):
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs" / page).read_text(), re.M)
    return {name for row in rows for name in re.findall(pattern, row)}


def test_the_docs_list_exactly_the_commands():
    assert first_cells("using.md", r"`/(\w+)") == {*COMMANDS}


def test_the_docs_list_exactly_the_settings():
    names = {setting.metadata["name"] for setting in fields(Settings)}
    assert first_cells("settings.md", r"`([A-Z_]+)`") == names


def test_the_example_env_file_is_valid_as_it_stands():
    assert parse_settings(read_env_file(ROOT / ".env.example")).bot_token is None


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
