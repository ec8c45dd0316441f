"""What the five services share: messages, the bus, stored shapes and settings."""
