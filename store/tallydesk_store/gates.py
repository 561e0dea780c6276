"""Gates: a provider or tenant that is paused until a time, with a reason.

A provider's gate is open, closed, or past its time. Then one request probes it: success opens the
gate, and failure closes it for twice as long.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from tallydesk_schemas.failures import Wait
from tallydesk_schemas.status import Gate
from tallydesk_schemas.tickets import Cause, Lane
from tallydesk_store.database import NOW, Database, Record, moment, now, upsert
from tallydesk_store.tables.queue import gates

FOREVER = 1e11
RUN_OF_FAILURES = 3
MAX_BACKOFF_S = 60
MAX_RETRY_AFTER_S = 3600
PAUSE_ALL = "pause:all"

_SOURCES_RECHECK_S = 30
_ALL = select(gates).where(gates.c.until.is_not(None))
_OPEN = delete(gates).where(gates.c.name == bindparam("gate"))
END_RUN = _OPEN.where(gates.c.until.is_(None))

GateRows = dict[str, Record]


class Route(NamedTuple):
    """One way to a provider: a key and a model. Each has its own gate."""

    provider: str
    gate: str


@dataclass(frozen=True)
class Trouble:
    """What a failed request says about its provider."""

    cause: Cause
    reason: str
    certain: bool  # A refusal closes the gate at once. A 5xx or a stall only adds to a run.
    retry_after_s: float | None = None


class Gated(Wait):
    """This route is closed. Another may be open."""


def tenant_pause(tenant: str) -> str:
    return f"pause:tenant:{tenant}"


def provider_pause(provider: str) -> str:
    return f"pause:provider:{provider}"


def budget_gate(tenant: str, lane: Lane) -> str:
    return f"budget:{lane}:{tenant}"


def sources_gate(tenant: str) -> str:
    return f"sources:{tenant}"


def tenant_gates(tenant: str, lane: Lane) -> tuple[str, ...]:
    return PAUSE_ALL, tenant_pause(tenant), budget_gate(tenant, lane), sources_gate(tenant)


def request_gates(tenant: str, route: Route) -> tuple[str, str, str, str]:
    """The gates that `admit` looks at."""
    return PAUSE_ALL, tenant_pause(tenant), provider_pause(route.provider), route.gate


def read(conn: Connection) -> GateRows:
    return {row.name: row for row in conn.execute(_ALL)}


def first_closed(rows: GateRows, names: Iterable[str], at: float) -> Record | None:
    return next((rows[name] for name in names if name in rows and rows[name].until > at), None)


def blocking_every_route(rows: GateRows, workers: Iterable[Record]) -> Record | None:
    """A gate that explains it when no worker has an open route. An outage comes before others."""
    found = [
        rows.get(provider_pause(provider)) or rows.get(gate)
        for worker in workers
        for provider, gate in worker.routes
    ]
    shut = [row for row in found if row is not None]
    if not shut or len(shut) < len(found):
        return None
    return max(shut, key=lambda row: (row.cause == Cause.PROVIDER_DOWN, row.since))


def admit(conn: Connection, tenant: str, route: Route, at: float, probe_s: float) -> bool:
    """Let one request through or raise. True means that it is the probe."""
    rows = read(conn)
    if pause := first_closed(rows, (PAUSE_ALL, tenant_pause(tenant)), at):
        raise Wait(Cause.PAUSED, pause.reason)
    if closed := first_closed(rows, (provider_pause(route.provider), route.gate), at):
        raise Gated(Cause(closed.cause), closed.reason)
    if route.gate not in rows:
        return False
    take = update(gates).where(gates.c.name == route.gate, gates.c.until <= at)
    if not conn.execute(take.values(until=at + probe_s)).rowcount:
        raise Gated(Cause(rows[route.gate].cause), rows[route.gate].reason)
    return True


def succeeded(conn: Connection, gate: str, *, probe: bool) -> None:
    # A reply that was already on its way when the gate closed says nothing about now.
    conn.execute(_OPEN if probe else END_RUN, {"gate": gate})


def failed(conn: Connection, gate: str, trouble: Trouble, *, probe: bool) -> None:
    at = now(conn)
    create = upsert(conn, gates).values(name=gate, since=at, cause=trouble.cause, reason="")
    lock = create.on_conflict_do_update(index_elements=["name"], set_={"name": gate})
    row = conn.execute(lock.returning(gates.c.until, gates.c.failures)).one()
    asked = min(trouble.retry_after_s or 0, MAX_RETRY_AFTER_S)
    if row.until is not None and not probe:
        failures, until = row.failures, max(row.until, at + asked)
    elif probe or trouble.certain or row.failures + 1 >= RUN_OF_FAILURES:
        failures = max(row.failures + 1, RUN_OF_FAILURES)
        backoff = min(2 ** min(failures - RUN_OF_FAILURES, 10), MAX_BACKOFF_S)
        # A provider that keeps saying "in a second" is asked less and less often all the same.
        until = at + (max(asked, backoff) if probe else asked or backoff)
    else:
        failures, until = row.failures + 1, None
    conn.execute(
        update(gates)
        .where(gates.c.name == gate)
        .values(failures=failures, until=until, cause=trouble.cause, reason=trouble.reason)
    )


def close(conn: Connection, name: str, cause: Cause, reason: str, until: float) -> None:
    values = {"cause": cause, "reason": reason, "until": until}
    create = upsert(conn, gates).values(name=name, since=NOW, **values)
    conn.execute(create.on_conflict_do_update(index_elements=["name"], set_=values))


def close_for(db: Database, name: str, why: Wait, seconds: float) -> None:
    with db.write() as conn:
        close(conn, name, why.cause, why.reason, now(conn) + seconds)


def close_sources(db: Database, tenant: str, why: Wait) -> None:
    """Hold back a tenant's tickets for a while, since none of them could be verified."""
    close_for(db, sources_gate(tenant), why, _SOURCES_RECHECK_S)


def lift(conn: Connection, *names: str) -> int:
    return conn.execute(delete(gates).where(gates.c.name.in_(names))).rowcount


def lift_fixable(db: Database) -> None:
    """A worker that starts may have new settings, so what they can fix is tried afresh."""
    fixable = (Cause.PROVIDER_SETUP, Cause.TENANT_BUDGET, Cause.NO_SOURCES)
    with db.write() as conn:
        conn.execute(delete(gates).where(gates.c.cause.in_(fixable)))


def describe(row: Record) -> Gate:
    until = None if row.until >= FOREVER else moment(row.until)
    return Gate(
        name=row.name, cause=row.cause, reason=row.reason, since=moment(row.since), until=until
    )
