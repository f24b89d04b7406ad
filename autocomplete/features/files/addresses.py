"""Finding IP addresses in what servers log."""

import re

# These also match an address whose last part was masked, and one that is followed by a port.
_IPV4 = r"(?<![\d.])(?:(?:25[0-5]|2[0-4]\d|[01]?\d?\d)\.){3}(?:\d{1,3}|[xX*]{1,3})(?!\d)"
_IPV6 = (
    r"(?<![0-9A-Za-z])(?:(?:[0-9A-Fa-f]{1,4}:){7}[0-9A-Fa-f]{1,4}"
    r"|[23fF][0-9A-Fa-f]{3}(?::[0-9A-Fa-f]{1,4}){0,6}::[0-9A-Fa-f:]*|::1)(?![0-9A-Za-z])"
)
ADDRESS = re.compile(f"{_IPV4}|{_IPV6}")
"""Matches an IP address anywhere in a text."""
