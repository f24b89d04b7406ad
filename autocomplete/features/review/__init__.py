"""An admin's lists, totals and explanations, which include the hidden sentences.

For speed they go by indexed columns, and `hidden` corrects them for the sentences that are hidden
for their text or by a pin's times.
"""
