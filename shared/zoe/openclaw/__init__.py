"""Everything that talks to an OpenClaw gateway."""
