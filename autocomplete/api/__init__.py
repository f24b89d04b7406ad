"""The parts of `Autocomplete`, by job. service.py puts them together."""
