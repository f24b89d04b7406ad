"""Daily statistics of searches, and the reports that are made from them."""
