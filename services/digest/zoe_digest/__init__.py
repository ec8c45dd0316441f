"""Keeps time and keeps house: timers and retention."""
