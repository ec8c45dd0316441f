"""One module for each thing that the router decides about. All of them are pure."""
