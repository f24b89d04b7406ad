"""Random ids, which tell apart changes and versions of rules without any coordination."""

import secrets

ID_LIMIT = 2**62
"""Ids are below this, so that the sum of two still fits a 64-bit column."""


def new_id() -> int:
    return secrets.randbelow(ID_LIMIT)
