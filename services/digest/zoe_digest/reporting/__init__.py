"""Keeps the daily roll-ups, and answers requests for reports."""
