"""The running process: its replicas, and the threads that write to and follow the database."""
