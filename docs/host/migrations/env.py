import os

from alembic import context
from sqlalchemy import MetaData, create_engine

from autocomplete.seeding import include_name

url = os.environ.get("DATABASE_URL", "sqlite:///shop.db")
metadata = MetaData()  # The shop's own tables.

if context.is_offline_mode():
    context.configure(url=url)
    context.run_migrations()
else:
    with create_engine(url).connect() as connection:
        context.configure(connection, target_metadata=metadata, include_name=include_name)
        with context.begin_transaction():
            context.run_migrations()
