"""Tasks, notes and reminders: what the router and the workers both need to know of them."""
