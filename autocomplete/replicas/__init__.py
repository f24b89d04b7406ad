"""Loading, following and rebuilding the collections that a process holds in memory."""
