"""Importing and exporting a whole file, whichever kind of collection it is for."""
