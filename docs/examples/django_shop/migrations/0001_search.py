from django.db import migrations
from sqlalchemy import NullPool, create_engine

from autocomplete import seeding
from django_shop.database import url_of


def begin(editor):
    return create_engine(url_of(editor.connection), poolclass=NullPool).begin()


def forwards(apps, editor):
    with begin(editor) as bind:
        seeding.upgrade_schema(bind)
        seeding.configure(bind, user_history=10)
        # As a source, so that it counts once if Django has to run this again.
        seeding.seed(bind, {"oak desk": 120, "office chair": 80}, source="launch")
        seeding.create_collection(bind, "products", kind="items")


def backwards(apps, editor):
    with begin(editor) as bind:
        seeding.downgrade_schema(bind)


class Migration(migrations.Migration):
    atomic = False  # It has its own transaction, which on SQLite would wait for Django's.
    operations = (migrations.RunPython(forwards, backwards),)
