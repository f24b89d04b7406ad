"""An admin's lists, totals and explanations, which include the hidden sentences."""
