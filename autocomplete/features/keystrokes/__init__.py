"""The classes and the command that take one keystroke at a time."""
