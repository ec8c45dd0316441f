"""What the workers last saw of the gateway, for those who cannot ask it themselves."""

from zoe.records import Record


class GatewayState(Record):
    kind = "gateway"

    #: A sentence for the user; empty until a worker has looked.
    summary: str = ""
    checked_at: float = 0
