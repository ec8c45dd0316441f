"""The only sender: renders, splits, paces, sends and retries."""
