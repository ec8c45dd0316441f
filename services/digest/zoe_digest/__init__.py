"""Keeps time and keeps house: timers, reports, pull requests and retention."""
