"""What a service remembers between runs: its token, the numbers it has used, and its own model."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from calibration.errors import UserError
from models.runtime.folder import MANIFEST
from service.private_files import write_private

FORMAT_VERSION = 1
BLOCK = 1000  # numbers reserved at a time; a restart skips the rest of them


class DataFolderError(UserError):
    """A data folder that cannot be used."""


def default_folder(site_name: str) -> Path:
    """The same for a site from whichever directory it is started, or IDs would repeat."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return state / "voxtrack" / f"site-{quote(site_name, safe='')[:200]}"


class DataFolder:
    """Several processes may share one: every change is a database transaction."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.token_file = path / "token"
        self._reserver = ThreadPoolExecutor(1, "reserve")
        with self._transaction() as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version == 0:
                database.execute("CREATE TABLE counters (name TEXT PRIMARY KEY, next INTEGER)")
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            elif version != FORMAT_VERSION:
                raise DataFolderError(
                    f"the data folder {path} has version {version}, and this voxtrack reads "
                    f"version {FORMAT_VERSION}: upgrade voxtrack"
                )

    def token(self) -> str:
        """The stored token, which is made on first use."""
        with self._transaction():
            if not self.token_file.exists():
                write_private(self.token_file, secrets.token_hex(24) + "\n")
            return self.token_file.read_text(encoding="utf-8-sig", errors="replace").strip()

    def model(self) -> Path | None:
        """The site's own model, once `adapt` or `train` has written one here."""
        folder = self.path / "model"
        return folder if (folder / MANIFEST).exists() else None

    def numbers(self, name: str) -> Iterator[int]:
        """Rising numbers from 1 that no run ever gets twice, however the last one ended."""
        return self._count_on(name, self._reserve(name))

    def close(self) -> None:
        self._reserver.shutdown()

    def _count_on(self, name: str, block: range) -> Iterator[int]:
        while True:
            yield from block[: BLOCK // 2]
            upcoming = self._reserver.submit(self._reserve, name)  # no step waits for the disk
            yield from block[BLOCK // 2 :]
            block = self._reserve(name) if upcoming.exception() else upcoming.result()

    def _reserve(self, name: str) -> range:
        with self._transaction() as database:
            row = database.execute("SELECT next FROM counters WHERE name = ?", (name,)).fetchone()
            start = row[0] if row else 1
            database.execute("REPLACE INTO counters VALUES (?, ?)", (name, start + BLOCK))
        return range(start, start + BLOCK)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path / "state.db", timeout=20)) as database, database:
                database.execute("BEGIN IMMEDIATE")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise DataFolderError(
                f"cannot use the data folder {self.path}: {error}. Mend it, or set --data-dir"
            ) from None
