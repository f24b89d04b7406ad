"""${message}"""

import sqlalchemy as sa
from alembic.operations import Operations
${imports if imports else ""}
revision = ${repr(up_revision)}
down_revision = ${repr(down_revision)}


# `op` is an argument: Alembic's global one belongs to the host whose revision may be running.
def upgrade(op: Operations) -> None:
    ${upgrades or ""}


def downgrade(op: Operations) -> None:
    ${downgrades or ""}
