"""${message}"""

import sqlalchemy as sa
from alembic.operations import Operations
${imports if imports else ""}
revision = ${repr(up_revision)}
down_revision = ${repr(down_revision)}

# Older code may run on this schema if this table lists both this revision and the code's own.
COMPATIBLE = sa.table("autocomplete_compatible", sa.column("revision"))


# `op` is an argument: Alembic's global one belongs to the host whose revision may be running.
def upgrade(op: Operations) -> None:
    ${upgrades or ""}
    op.execute(COMPATIBLE.insert().values(revision=revision))


def downgrade(op: Operations) -> None:
    op.execute(COMPATIBLE.delete().where(COMPATIBLE.c.revision == revision))
    ${downgrades or ""}
