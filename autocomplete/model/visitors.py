"""Deciding which addresses and ids belong to the same visitor.

Limits on a visitor would be useless if one person could take a new IPv6 address for each search.
"""

from ipaddress import IPv4Address, IPv6Address, IPv6Network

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
