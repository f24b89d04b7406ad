"""Runs the command line for `python -m autocomplete`."""

from autocomplete.cli import main

if __name__ == "__main__":
    main()
