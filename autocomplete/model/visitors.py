"""Which addresses and ids are one visitor."""

from ipaddress import IPv4Address, IPv6Address, IPv6Network

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL = IPv6Network("2000::/3")
_LOCAL = (IPv6Network("fc00::/7"), IPv6Network("fe80::/10"))


def visitor_name(visitor: str) -> str:
    """One name for one visitor. A single customer holds a whole IPv6 /64.

    An address that carries an IPv4 one stands for that. Any other text stands for itself.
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
        return str(client) if _is_in_use(address) else visitor
    return str(IPv6Network((address, 64), strict=False)) if _is_in_use(address) else visitor


def _is_in_use(address: IPv6Address) -> bool:
    """An id such as `42::7` or `2024::7` reads as an address, but in no network with clients."""
    if address in _GLOBAL:
        return any(address.packed[2:8])
    return any(address in network for network in _LOCAL)
