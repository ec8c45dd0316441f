"""Running services: in one process (`zoe run`), or supervised with a server (`zoe up`)."""

#: How the supervisor, which has no connection of its own, gets a restart into the event log.
RESPAWN_REASON = "ZOE_RESPAWN_REASON"
