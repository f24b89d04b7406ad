"""Keeping a catalogue in step with a model of the host application's own ORM."""
