"""A collection's whole index, which joins the prefix index and the matchers."""
