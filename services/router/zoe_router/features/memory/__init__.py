"""What ZOE remembers, and the daily and weekly rounds that add to it."""
