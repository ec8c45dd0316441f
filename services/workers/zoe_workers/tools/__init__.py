"""What a model can reach: typed, read-only functions, and the rules for calling them."""
