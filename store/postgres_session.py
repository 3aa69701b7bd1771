"""One connection to a PostgreSQL server: how it is made, when it may be made again, and what its errors mean."""

import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from eventsourcing.postgres import PostgresDatastore
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.rows import DictRow, dict_row

from batonlog.domain.errors import StoreError
from batonlog.domain.wording import one_line
from batonlog.store.backend import DAMAGED, Unreachable

_LOGIN = r"(?![^@/]*password=)[^@/]*@|(?![^@/]*@)"
_URL = re.compile(rf"postgres(?:ql)?://(?:{_LOGIN})(?![^?]*password=)[^@?]*(?:\?.*)?", re.DOTALL)
"""A URL in which libpq cannot mistake part of the password for a host or database name, which messages would show."""
_DEFAULTS = {"keepalives_idle": "20", "keepalives_interval": "5", "keepalives_count": "4", "tcp_user_timeout": "60000"}
_CONNECT_SECONDS = "10"
# The keepalives free the write lock of a machine that vanished, which would otherwise take hours.
_SET_UP = """
    SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply'
"""
_HINTS = {
    "22P05": "move the log to a database whose encoding is UTF8",
    "25006": "this is a standby or a read-only role, so give the URL of one that can write",
    "42501": "have the database's owner grant this role that right",
    "53": "free disk space or memory on the server, then try again",
    "55": "try again when the other session is done",
    "57": "try again, or raise the server's statement_timeout",
}
"""By SQLSTATE, or by its class."""


class ServerSession(PostgresDatastore):
    """Stands in for the library's pool, so that what the recorders do joins our transaction.

    Its errors are StoreErrors, which the recorders do not retry. A lost connection is replaced only between pieces of
    work: within one, the lock and the transaction went with it.
    """

    def __init__(self, url: str) -> None:
        self.originator_id_type, self.lock_timeout, self.db_type_names = "text", 0, set()
        self._settings = _settings_in(url)
        self.location = _location(self._settings)
        self.reconnections = 0
        self._depth = 0
        self._in_transaction = False
        self._failure: StoreError | None = None
        """The first error in the present piece of work, which explains any later ones."""
        self._connection = self._connect()
        with self.get_connection() as connection:
            (found,) = connection.execute("SELECT current_schema() AS name")
        self.schema = found["name"] or ""
        if self.schema not in ("", "public"):
            self.location += f" (schema {self.schema})"

    @contextmanager
    def get_connection(self) -> Iterator[psycopg.Connection[DictRow]]:
        """Uses can nest. The outermost is one piece of work, and begins by replacing a lost connection."""
        if not self._depth:
            self._revive()
        self._depth += 1
        try:
            yield self._connection
        except psycopg.Error as error:
            raise self._explained(error) from error
        finally:
            self._depth -= 1

    @contextmanager
    def transaction(self, *, commit: bool = False) -> Iterator[psycopg.Cursor[DictRow]]:
        with self.get_connection() as connection:
            if self._in_transaction:
                yield connection.cursor()
                return
            try:
                self._in_transaction = True
                yield connection.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ{'' if commit else ' READ ONLY'}")
                if commit:
                    self._commit()
                else:
                    self.release("COMMIT")  # After a ROLLBACK, the driver would prepare every statement again.
            finally:
                self._in_transaction = False
                if connection.info.transaction_status != TransactionStatus.IDLE:
                    self.release("ROLLBACK")

    def release(self, statement: str) -> None:
        """End a transaction or a lock. If that fails, closing the connection ends it too."""
        try:
            self._connection.execute(statement)
        except psycopg.Error:
            self._connection.close()

    def register_type_adapters(self) -> None:
        """Our recorders insert plain rows, and need no composite type."""

    def close(self) -> None:
        self._connection.close()

    def __del__(self) -> None:
        """Overrides the library's, which would let a forked child close its parent's connection."""

    def _connect(self) -> psycopg.Connection[DictRow]:
        try:
            connection = psycopg.connect(**self._settings, autocommit=True, row_factory=dict_row)
            connection.execute(_SET_UP)
        except (psycopg.Error, UnicodeError) as error:
            hint = "check that the server is up, that the database exists, and the URL's user and password"
            raise Unreachable(f"cannot connect ({_reason(error)})", place=self.location, hint=hint) from None
        return connection

    def _revive(self) -> None:
        self._failure = None
        with suppress(psycopg.Error):
            self._connection.execute("")
            return
        self._connection.close()
        self._connection = self._connect()
        self.reconnections += 1

    def _commit(self) -> None:
        # The server answers the COMMIT of a failed transaction with a quiet ROLLBACK.
        if self._failure and self._connection.info.transaction_status != TransactionStatus.INTRANS:
            raise self._failure
        try:
            self._connection.execute("COMMIT")
        except psycopg.Error as error:
            if not self._connection.closed:
                raise
            raise Unreachable(
                f"the connection was lost during the commit ({_reason(error)}), so it may or may not be recorded",
                place=self.location,
                hint="look in `batonlog log` before you repeat it; a repeat with the same key, run and task is safe",
            ) from error

    def _explained(self, error: psycopg.Error) -> StoreError:
        is_lost = self._connection.closed
        if self._failure and (is_lost or isinstance(error, errors.InFailedSqlTransaction)):
            return self._failure
        state = error.sqlstate or ""
        if is_lost:
            cause, hint = "the connection was lost", "try again when the server is back"
        else:
            cause, hint = "the store cannot be used", _HINTS.get(state) or _HINTS.get(state[:2], DAMAGED)
        self._failure = (Unreachable if is_lost else StoreError)(
            f"{cause} ({_reason(error)})", place=self.location, hint=hint
        )
        return self._failure


def _settings_in(url: str) -> dict[str, Any]:
    """libpq's own complaints quote the URL, so they are not passed on."""
    given = None
    with suppress(psycopg.Error, UnicodeError):
        given = conninfo_to_dict(url) if _URL.fullmatch(url) else None
    if given is None or not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
        raise StoreError(
            "the store's URL cannot be read as postgresql://USER:PASSWORD@HOST:PORT/DATABASE?SETTING=VALUE",
            hint="check each setting's name, and percent-escape any @ / ? % = or space in a password or a value",
        )
    return {
        **_DEFAULTS,
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or _CONNECT_SECONDS,
        "fallback_application_name": f"batonlog pid {os.getpid()} on {platform.node()}",
        **given,
        "client_encoding": "UTF8",
    }


def _location(settings: dict[str, Any]) -> str:
    user, host, port, database = (settings.get(name, "") for name in ("user", "host", "port", "dbname"))
    server, query = ("", f"?host={host}") if host.startswith("/") else (host + (port and f":{port}"), "")
    return f"postgresql://{user and f'{user}@'}{server}/{database}{query}"


def _reason(error: Exception) -> str:
    stated = error.diag.message_primary if isinstance(error, psycopg.Error) else None
    return one_line((stated or str(error)).partition("\n")[0].removeprefix("connection failed: "))
