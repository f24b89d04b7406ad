"""The files through which several workers share their metrics, and their defence against cleaners.

prometheus_client keeps each worker's values in memory-mapped files in one folder, and `/metrics`
adds up all the files that it finds there. The folder is a temporary one, so a program that cleans
up old temporary files may remove it, or any file in it, while the server runs.
"""

import fcntl
import os
import stat
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from autocomplete.log import log

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_PREFIX = "autocomplete-metrics-"
_CHECK_SECONDS = 0.5


@contextmanager
def temporary_folder() -> Iterator[str]:
    """Make the folder for the supervisor's life. It is locked, so systemd-tmpfiles skips it."""
    with ExitStack() as stack:
        temporary = tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
        folder = stack.enter_context(temporary)
        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        except OSError:
            log.debug("The metrics folder cannot be locked against cleaners.")
        yield folder


@contextmanager
def restored_when_removed() -> Iterator[None]:
    """Guard the files of the metrics that are declared inside the `with` block.

    From the end of the block until the worker exits, a thread puts back each file that is removed,
    with its values. What is counted in the instant of that copy may be lost. Without a shared
    folder, as when there is one worker, this does nothing.
    """
    if FOLDER_VARIABLE not in os.environ:
        yield
        return
    _ensure_folder()
    files = _WorkerFiles()
    yield
    files.open()
    threading.Thread(target=files.watch, name="autocomplete-metrics", daemon=True).start()


def _ensure_folder() -> Path:
    """Return the metrics folder, after making it again if it is missing.

    Once our temporary folder is gone, any user of the machine can take its name. This worker then
    moves to a folder of its own, and `/metrics` no longer covers the other workers.
    """
    folder = Path(os.environ[FOLDER_VARIABLE])
    if not os.path.lexists(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = folder.lstat()
    is_ours = stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid()
    if folder.name.startswith(_PREFIX) and not is_ours:
        log.error("Something else has replaced %s. Restart, or /metrics misses workers.", folder)
        os.environ[FOLDER_VARIABLE] = tempfile.mkdtemp(prefix=_PREFIX)
    return Path(os.environ[FOLDER_VARIABLE])


class _ProcessIdentifier:
    """Stands for this process in the names of its files, and is equal only to itself.

    prometheus_client opens its files again when the identifier changes. A new instance makes it do
    so under the same names.
    """

    def __str__(self) -> str:
        return str(os.getpid())


class _WorkerFiles:
    """This worker's metrics files. It holds them open, so it can still read one that is removed."""

    def __init__(self) -> None:
        # Imported late, so that a worker without shared metrics does not pay for the import.
        from prometheus_client import Gauge, values

        self._identifier = _ProcessIdentifier()
        self._descriptors: dict[str, int] = {}
        values.ValueClass = values.MultiProcessValue(lambda: self._identifier)  # type: ignore[no-untyped-call]
        # `/metrics` leaves this one out, because its name lacks the product's prefix.
        self._reopened = Gauge("reopened", "Internal.", registry=None, multiprocess_mode="liveall")

    def open(self) -> None:
        """Open the files that prometheus_client has made for this process."""
        for path in Path(os.environ[FOLDER_VARIABLE]).glob(f"*_{self._identifier}.db"):
            self._descriptors[path.name] = os.open(path, os.O_RDONLY)

    def watch(self) -> None:
        """Restore missing files for as long as the process runs, and log once if that fails."""
        is_failing = False
        while True:
            time.sleep(_CHECK_SECONDS)
            try:
                self._restore_missing()
                is_failing = False
            except OSError as error:
                if not is_failing:
                    log.warning(
                        "Cannot restore the metrics files: %s. It will be tried again.", error
                    )
                is_failing = True

    def _restore_missing(self) -> None:
        """Copy each removed file back into the folder, and have the metrics written to the copy."""
        folder = _ensure_folder()
        removed = [name for name in self._descriptors if not (folder / name).exists()]
        if not removed:
            return
        for name in removed:
            old = self._descriptors[name]
            partial = folder / f"{name}.partial"  # So that `/metrics` never reads half a file.
            partial.write_bytes(os.pread(old, os.fstat(old).st_size, 0))
            partial.replace(folder / name)
        self._identifier = _ProcessIdentifier()
        self._reopened.inc()  # The first use of any metric reopens the files. Let that be here.
        for name in removed:
            old = self._descriptors[name]
            self._descriptors[name] = os.open(folder / name, os.O_RDONLY)
            os.close(old)
        log.warning(
            "Something removed this worker's metrics files from %s. They have been restored.",
            folder,
        )
