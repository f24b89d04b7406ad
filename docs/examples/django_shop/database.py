"""Turning Django's database settings into the URL that the search box needs."""

import os

from sqlalchemy import URL, make_url


def url_of(connection):
    """Return the URL of a Django connection's database, which in tests is the test database."""
    if connection.vendor == "sqlite":
        name = str(connection.settings_dict["NAME"])
        if name.startswith("file:"):
            return make_url(f"sqlite:///{name}").update_query_dict({"uri": "true"})
        return URL.create("sqlite", database=name)
    return postgres_url(connection)


def postgres_url(connection):
    """Return a URL with all that Django passes to libpq, including OPTIONS such as sslmode."""
    given = connection.get_connection_params()
    # The host stays in the query, where it may also be a socket's folder or a list of hosts.
    query = {
        name: str(value)
        for name, value in given.items()
        if isinstance(value, str | int | os.PathLike) and name != "prepare_threshold"
    }
    if "port" in query and "," not in query["port"]:  # SQLAlchemy wants a port for each host.
        query["port"] = ",".join(query["port"] for _ in query.get("host", "").split(","))
    if role := connection.settings_dict["OPTIONS"].get("assume_role"):
        escaped = role.replace("\\", "\\\\").replace(" ", "\\ ")
        query["options"] = f"{query.get('options', '')} -c role={escaped}"
    user, password, name = (query.pop(key, None) for key in ("user", "password", "dbname"))
    return URL.create("postgresql+psycopg", user, password, database=name, query=query)
