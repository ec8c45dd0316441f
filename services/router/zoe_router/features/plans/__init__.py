"""`plan:` goals, from the planner to the report."""
