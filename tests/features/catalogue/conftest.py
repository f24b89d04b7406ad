import pytest


@pytest.fixture
def on_products(cli, default_database):
    """Runs a command on a new catalogue."""
    cli("collections", "create", "products", "--kind", "items")
    return lambda *arguments, **more: cli(*arguments, "--collection", "products", **more)
