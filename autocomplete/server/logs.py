"""The log of `serve`, which each of its processes writes to standard error, as text or JSON."""

import json
import logging
import traceback
from datetime import UTC, datetime

from autocomplete.settings import Settings

_TEXT = "%(asctime)s %(levelname)s [%(process)d] %(message)s"


class _Json(logging.Formatter):
    """Formats a record as one line of JSON."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info and (kind := record.exc_info[0]):
            # Without its message, which may be a sentence.
            line["exception"] = "".join(traceback.format_tb(record.exc_info[2])) + kind.__name__
        return json.dumps(line)


def configure(settings: Settings) -> None:
    """Set this process's log format and level. Libraries' warnings get the same format."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if settings.log_format == "json" else logging.Formatter(_TEXT))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("autocomplete").setLevel(settings.log_level.upper())
