"""What an admin does to sentences: deleting, editing, pinning, pruning and clearing."""
