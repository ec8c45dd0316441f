"""Everything that talks to an OpenClaw gateway."""

#: Where a gateway on this machine listens unless it is told otherwise.
LOCAL_URL = "ws://127.0.0.1:18789"
