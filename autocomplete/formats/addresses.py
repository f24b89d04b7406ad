"""Finding IP addresses in what servers log."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_WITH_PORT = re.compile(r"\[([^\]]+)\](?::\d+)?|([^:]+):\d+")
_PROXY_NETWORKS = [
    ip_network(network)
    for network in "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 127.0.0.0/8 fc00::/7 ::1".split()
]
# These also match an address whose last part was masked, and one that is followed by a port.
_IPV4 = r"(?<![\d.])(?:(?:25[0-5]|2[0-4]\d|[01]?\d?\d)\.){3}(?:\d{1,3}|[xX*]{1,3})(?!\d)"
_IPV6 = (
    r"(?<![0-9A-Za-z])(?:(?:[0-9A-Fa-f]{1,4}:){7}[0-9A-Fa-f]{1,4}"
    r"|[23fF][0-9A-Fa-f]{3}(?::[0-9A-Fa-f]{1,4}){0,6}::[0-9A-Fa-f:]*|::1)(?![0-9A-Za-z])"
)
ADDRESS = re.compile(f"{_IPV4}|{_IPV6}")
"""Matches an IP address anywhere in a text."""


def client_address(logged: str) -> str:
    """Return the address that identifies a visitor, given a log's field for the client.

    The port is dropped, because it changes with each connection. In a list of forwarded addresses,
    the client can invent the first ones. So the last is taken that is not on a private network,
    where the site's own proxies are.
    """
    hops = [_without_port(hop.strip()) for hop in logged.split(",")]
    if len(hops) == 1:
        return hops[0]
    return next((hop for hop in reversed(hops) if not _is_proxy(hop)), hops[-1])


def _without_port(address: str) -> str:
    found = _WITH_PORT.fullmatch(address)
    return (found[1] or found[2]) if found else address


def _is_proxy(address: str) -> bool:
    """Return True if the address is on a private network or is loopback."""
    try:
        parsed: IPv4Address | IPv6Address = ip_address(address)
    except ValueError:
        return False
    return any(parsed in network for network in _PROXY_NETWORKS)
