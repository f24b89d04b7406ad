"""Tags, under each of which a sentence has counts of its own."""
