"""Everything that travels on the streams."""

# Importing a module makes its messages decodable.
from zoe.messages import events, jobs, talk

__all__ = ["events", "jobs", "talk"]
