"""Groups: which are known, how the owner sets them up, and the talk in them."""
