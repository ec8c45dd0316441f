"""Calling Claude: prices, the API client, and the gateway that keeps the budget."""
