"""A Celery app whose broker is a folder."""

import os
from pathlib import Path

from celery import Celery

from autocomplete import Autocomplete

Path("queue").mkdir(exist_ok=True)
app = Celery(broker="filesystem://")
app.conf.broker_transport_options = {
    "data_folder_in": "queue",
    "data_folder_out": "queue",
    "control_folder": "control",
    "polling_interval": 0.05,
}
history = Autocomplete(os.environ["AUTOCOMPLETE_DATABASE_URL"], collections=[], commit_timeout=1)


@app.task(name="learn")
def learn(text):
    is_queued = history.commit_later(text)
    with Path("answers").open("a") as answers:
        answers.write(f"{is_queued}\n")
