import json

import pytest

from zoe.errors import SetupError
from zoe.settings import parse_settings
from zoe_workers.mcp.config import servers


def listing(**server):
    return json.dumps({"mcpServers": {"a": server}}, indent=1, ensure_ascii=False)


def read(folder, text, encoding="utf-8"):
    (folder / "mcp.json").write_bytes(text.encode(encoding))
    return servers(parse_settings({"ZOE_MCP_CONFIG": str(folder / "mcp.json")}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_reads_the_same_however_it_was_saved(folder, encoding):
    text = listing(command="run", args=["café"], readOnly=["get"], autoApprove=["put"])
    server = read(folder, text.replace("\n", "\r\n"), encoding)["a"]
    assert (server.args, server.read_only) == (["café"], ["get"])


@pytest.mark.parametrize("text", ["", listing(command="run", disabled=True)])
def test_it_may_list_nothing(folder, text):
    assert read(folder, text) == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {\n,}}', "line 2"),
        ('{"servers": {}}', "mcpServers"),
        ('{"mcpServers": {"a": {}, "a": {}}}', "'a' is given twice"),
        (listing(), 'either "command" or "url"'),
        (listing(url="localhost"), "must start with"),
        (listing(type="sse", url="http://localhost"), "Streamable HTTP"),
        (listing(command="run", readOnly=True), "readOnly"),
        (listing(command="run", env={"KEY": "${KEY}"}), "write the value itself"),
        (listing(url="http://localhost", headers={"Key": "swordfish\n"}), "one line"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(folder, text, cause):
    with pytest.raises(SetupError, match=cause) as refusal:
        read(folder, text)
    assert "\n" not in str(refusal.value) and "swordfish" not in str(refusal.value)


async def test_a_broken_file_beside_the_env_file_stops_the_start(zoe, folder):
    (folder / "mcp.json").write_text("{")
    finished = await zoe.run("run", "workers")
    assert finished.code == 78
    assert finished.err.startswith("mcp.json is not valid") and finished.err.count("\n") == 1
