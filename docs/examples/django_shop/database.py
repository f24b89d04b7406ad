from sqlalchemy import URL


def url_of(connection):
    """The address of a Django connection's database, which in tests is the test database."""
    given = connection.settings_dict
    if connection.vendor == "sqlite":
        return URL.create("sqlite", database=str(given["NAME"]))
    parts = (given[name] or None for name in ("USER", "PASSWORD", "HOST", "PORT", "NAME"))
    return URL.create("postgresql+psycopg", *parts)
