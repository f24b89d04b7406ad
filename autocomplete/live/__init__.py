"""The running process: its caches, and the threads that write to and follow the database."""
