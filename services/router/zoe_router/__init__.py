"""Decides what each message leads to. The only writer of users' state."""
