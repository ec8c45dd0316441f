"""Turns Telegram updates into typed messages, and stores each before confirming it."""
