"""Keeping a catalogue in step with a SQLAlchemy model. The Django example tests `DjangoSync`."""

from contextlib import closing

import pytest
from sqlalchemy import update
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from autocomplete import SQLAlchemySync
from autocomplete.results import Replaced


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


@pytest.fixture
def sync(history, engine):
    Base.metadata.create_all(engine)
    history.create_collection("products", kind="items")
    with closing(SQLAlchemySync(history, Product, "products", as_item)) as made:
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
