"""Keeping a catalogue in step with a SQLAlchemy model."""

import asyncio
import threading
from contextlib import closing

import pytest
from sqlalchemy import NullPool, StaticPool, create_engine, event, select, text, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import (
    DeclarativeBase,
    Mapped,
    Session,
    mapped_column,
    object_session,
    with_loader_criteria,
)

from autocomplete import Autocomplete, SQLAlchemySync
from autocomplete.results import Replaced
from tests.conftest import host_address, sql


class Base(DeclarativeBase):
    """The host's own tables."""


class Product(Base):
    __tablename__ = "product"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    is_draft: Mapped[bool] = mapped_column(default=False)


def as_item(product):
    return None if product.is_draft else {"text": product.name}


def catalogue(history):
    return {int(each.id): each.text for each in history.suggest("", 10, "products")}


def synced(history, as_item=as_item):
    history.create_collection("products", kind="items")
    return closing(SQLAlchemySync(history, Product, "products", as_item))


@pytest.fixture
def sync(history, engine):
    Base.metadata.create_all(engine)
    with synced(history) as made:
        yield made


@pytest.fixture
def session(sync, engine):
    with Session(engine) as made:
        yield made


def test_changes_are_sent_once_the_host_has_committed(history, session):
    session.add_all([desk := Product(id=1, name="Desk"), lamp := Product(id=2, name="Lamp")])
    session.flush()
    assert catalogue(history) == {}
    session.commit()
    assert catalogue(history) == {1: "Desk", 2: "Lamp"}
    desk.name, desk.id, lamp.is_draft = "Oak desk", 3, True
    session.commit()
    assert catalogue(history) == {3: "Oak desk"}
    session.delete(desk)
    session.commit()
    assert catalogue(history) == {}


def test_nothing_that_was_rolled_back_is_sent(history, session):
    session.add(Product(id=1, name="Never"))
    session.flush()
    session.rollback()
    session.add(desk := Product(id=2, name="Desk"))
    savepoint = session.begin_nested()
    desk.name = "Never"
    session.add(Product(id=3, name="Never"))
    session.flush()
    savepoint.rollback()
    with session.begin_nested():
        session.add(Product(id=4, name="Lamp"))
    assert catalogue(history) == {}
    session.commit()
    assert catalogue(history) == {2: "Desk", 4: "Lamp"}


def test_a_resync_finds_what_the_hooks_cannot_see(history, session, sync):
    session.add_all(Product(id=number, name="Desk") for number in range(1, 2502))
    session.commit()
    session.execute(update(Product).where(Product.id > 2500).values(name="Lamp"))
    session.commit()
    assert history.suggest("lamp", 1, "products") == []
    assert sync.resync(session) == Replaced(0, 1, 0, 2500)
    assert history.suggest("lamp", 1, "products")[0].id == "2501"


def test_a_failure_is_logged_and_never_reaches_the_host(history, session, caplog):
    session.add_all([Product(id=1, name=" "), Product(id=2, name="Desk")])
    session.commit()
    assert catalogue(history) == {2: "Desk"}
    assert "An invalid item is left out" in caplog.text
    history.drop_collection("products")
    session.add(Product(id=3, name="Lamp"))
    session.commit()
    assert "Resync it" in caplog.text


def test_a_closed_sync_sends_nothing(history, session, sync):
    sync.close()
    session.add(Product(id=1, name="Desk"))
    session.commit()
    assert catalogue(history) == {}


def test_a_session_on_a_connection_is_synced_when_that_commits(history, sync, engine):
    with engine.connect() as connection:
        for id_, end in (1, connection.rollback), (2, connection.commit):
            connection.begin()
            with Session(connection) as session:
                session.add(Product(id=id_, name="Desk"))
                session.commit()
                session.add(Product(id=id_ + 2, name="Lamp"))
                session.flush()
            assert catalogue(history) == {}
            end()
        assert catalogue(history) == {2: "Desk", 4: "Lamp"}


@pytest.mark.parametrize("is_on_a_connection", [True, False])
def test_a_commit_that_fails_sends_nothing(memory, cluster_url, is_on_a_connection):
    engine = create_engine(host_address(cluster_url), poolclass=NullPool)
    Base.metadata.create_all(engine)
    sql(cluster_url, "ALTER TABLE product ADD UNIQUE (name) DEFERRABLE INITIALLY DEFERRED")
    with (
        synced(memory),
        pytest.raises(IntegrityError),
        engine.begin() as connection,
        Session(connection if is_on_a_connection else engine) as session,
    ):
        session.add_all([Product(id=1, name="Desk"), Product(id=2, name="Desk")])
        session.commit()
    assert catalogue(memory) == {}


def test_a_database_in_memory_keeps_the_hosts_open_transaction(memory):
    engine = create_engine("sqlite://", poolclass=StaticPool)
    Base.metadata.create_all(engine)
    with synced(memory), engine.begin() as connection, Session(connection) as session:
        session.add(Product(name="Desk"))
        session.commit()
        assert session.scalars(select(Product.name)).all() == ["Desk"]
    engine.dispose()


def test_a_query_that_fails_in_as_item_does_not_undo_the_hosts_transaction(memory, engine, url):
    Base.metadata.create_all(engine)

    def failing(product):
        object_session(product).execute(text("SELECT absent"))

    with synced(memory, failing), Session(engine) as session:
        session.add(Product(name="Desk"))
        session.commit()
    assert sql(url, "SELECT name FROM product") == [("Desk",)]


def test_an_engine_in_autocommit_mode_is_synced(history, sync, engine):
    with Session(engine.execution_options(isolation_level="AUTOCOMMIT")) as session:
        session.add(Product(id=1, name="Desk"))
        session.commit()
    assert catalogue(history) == {1: "Desk"}


def test_the_history_may_share_the_hosts_only_connection(host_url):
    engine = create_engine(host_url, pool_size=1, max_overflow=0)
    Base.metadata.create_all(engine)
    with Autocomplete(engine) as history, synced(history), Session(engine) as session:
        session.add(Product(id=1, name="Desk"))
        session.commit()
        assert catalogue(history) == {1: "Desk"}
    engine.dispose()


def test_rows_are_read_from_the_schema_that_they_were_written_to(memory, cluster_url):
    engine = create_engine(host_address(cluster_url), poolclass=NullPool)
    options = {"schema_translate_map": {None: "acme"}}
    sql(cluster_url, "CREATE SCHEMA acme")
    for each in engine, engine.execution_options(**options):
        Base.metadata.create_all(each)
    sql(cluster_url, "INSERT INTO product VALUES (1, 'Secret', false)")
    with synced(memory), Session(engine) as session:
        connection = session.connection(execution_options=options)
        session.add(Product(id=1, name="Desk"))
        session.flush()
        connection.execution_options(schema_translate_map=None)
        session.commit()
    assert catalogue(memory) == {1: "Desk"}


def test_the_hook_obeys_the_sessions_filter_as_a_resync_does(history, session, sync):
    @event.listens_for(session, "do_orm_execute")
    def hide_deleted(state):
        criteria = with_loader_criteria(Product, Product.name != "Deleted")
        state.statement = state.statement.options(criteria)

    session.add_all([desk := Product(id=1, name="Desk"), Product(id=2, name="Lamp")])
    session.commit()
    desk.name = "Deleted"
    session.commit()
    assert catalogue(history) == {2: "Lamp"}
    assert sync.resync(session) == Replaced(0, 0, 0, 1)


def test_values_that_are_sent_late_do_not_overwrite_newer_ones(history, session, engine):
    session.add(Product(id=1, name="Old"))

    @event.listens_for(session, "after_commit")
    def overtake(_):
        with Session(engine) as other:
            other.get(Product, 1).name = "New"
            other.commit()

    session.commit()
    assert catalogue(history) == {1: "New"}


def test_asynchronous_sessions_commit_at_once_and_leave_the_loop_free(history, sync, host_url):
    threads, put_items = set(), history.put_items
    history.put_items = lambda *given: (threads.add(threading.get_ident()), put_items(*given))

    async def add(engine, id_):
        async with AsyncSession(engine) as session:
            session.add(Product(id=id_, name="Desk"))
            await session.commit()
        assert id_ in catalogue(history)
        async with engine.begin() as connection, AsyncSession(connection) as session:
            session.add(Product(id=id_ + 5, name="Desk"))
            await session.commit()

    async def main():
        engine = create_async_engine(host_url.replace("sqlite:", "sqlite+aiosqlite:"))
        await asyncio.gather(*(add(engine, id_) for id_ in range(5)))
        await engine.dispose()

    asyncio.run(main())
    assert sorted(catalogue(history)) == list(range(10))
    assert threads and threading.get_ident() not in threads
