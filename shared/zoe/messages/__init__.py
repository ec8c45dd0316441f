"""Everything that travels on the streams."""

# Importing a module makes its messages decodable.
from zoe.messages import events, jobs, plans, reports, talk, tips

__all__ = ["events", "jobs", "plans", "reports", "talk", "tips"]
