"""Which address is a client's, and which addresses belong to the same visitor."""

import re
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

_WITH_PORT = re.compile(r"\[([^\]]+)\](?::\d+)?|([^:]+):\d+")
# Python's `is_private` covers more, such as the networks that are reserved for examples.
_INTERNAL_NETWORKS = [
    ip_network(network)
    for network in """
        10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 127.0.0.0/8 169.254.0.0/16 fc00::/7 fe80::/10 ::1
    """.split()
]


def without_port(address: str) -> str:
    """Return the address without a port, which changes with each connection."""
    found = _WITH_PORT.fullmatch(address)
    return (found[1] or found[2]) if found else address


def is_address(text: str) -> bool:
    return _parsed(text) is not None


def is_loopback(address: str) -> bool:
    return (parsed := _parsed(address)) is not None and parsed.is_loopback


@lru_cache(maxsize=1024)
def is_internal(address: str) -> bool:
    """Return True for a loopback, link-local or private address."""
    parsed = _parsed(address)
    return parsed is not None and any(parsed in network for network in _INTERNAL_NETWORKS)


def forwarded_client(entries: Sequence[str]) -> str:
    """Return the client among the entries of an `X-Forwarded-For` header.

    The client can invent the first ones, and the site's own proxies have internal addresses. So it
    is the last entry that is not internal, or the very last if all of them are.
    """
    hops = [without_port(entry.strip()) for entry in entries]
    # The first entry need not be looked at if it is the only one.
    candidates = reversed(hops) if len(hops) > 1 else ()
    return next((hop for hop in candidates if not is_internal(hop)), hops[-1])


@lru_cache(maxsize=1024)
def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    """Return the address, as IPv4 if it is that in IPv6 notation, or None if the text is none."""
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL = IPv6Network("2000::/3")
_LOCAL = (IPv6Network("fc00::/7"), IPv6Network("fe80::/10"))


def visitor_name(visitor: str) -> str:
    """Return the one name under which a visitor's address or id is counted.

    An IPv6 address stands for its /64 network, since a single customer holds all of that. One that
    carries an IPv4 address stands for that address. Any other text stands for itself.
    """
    if ":" not in visitor:
        return visitor
    try:
        address = IPv6Address(visitor.removesuffix("/64").partition("%")[0])
    except ValueError:
        return visitor
    if address.ipv4_mapped:
        return str(address.ipv4_mapped)
    if address in _NAT64 and not visitor.endswith("/64"):
        return str(IPv4Address(address.packed[-4:]))
    if address.teredo:
        _, client = address.teredo
        return str(client) if _may_be_a_client(address) else visitor
    return str(IPv6Network((address, 64), strict=False)) if _may_be_a_client(address) else visitor


def _may_be_a_client(address: IPv6Address) -> bool:
    """Return True if the address is in a network that has clients.

    An id such as `42::7` or `2024::7` parses as an address, but is in no such network.
    """
    if address in _GLOBAL:
        return any(address.packed[2:8])
    return any(address in network for network in _LOCAL)
