"""Commands for help desks: pull a backlog, check a connection, and follow the deliveries."""

from __future__ import annotations

import time
from collections import Counter
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from tallydesk import plurals
from tallydesk.cli import context, terminal

if TYPE_CHECKING:
    from tallydesk_schemas.desks import Desk, DeskSettings

commands = typer.Typer()
desks = typer.Typer(help="Check the desks in the desks file.", no_args_is_help=True)
deliveries = typer.Typer(help="List and retry what is written back to desks.", no_args_is_help=True)
commands.add_typer(desks, name="desks", rich_help_panel=context.INTEGRATE)
commands.add_typer(deliveries, name="deliveries", rich_help_panel=context.INTEGRATE)

DeskFilter = Annotated[str | None, typer.Option(help="Only this desk.")]
_PROGRESS_S = 5


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"


@commands.command(rich_help_panel=context.INTEGRATE)
def pull(
    name: Annotated[str, typer.Argument(metavar="DESK", help="Its name in the desks file.")],
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Read it all again. Repeats add nothing.")
    ] = False,
) -> None:
    """Enqueue a desk's unanswered tickets. Run again, it goes on from where it stopped."""
    from tallydesk_producers.desks import pulling
    from tallydesk_producers.desks.config import find_desk
    from tallydesk_producers.intake import Intake
    from tallydesk_schemas.desks import DeskSettings
    from tallydesk_schemas.settings import load
    from tallydesk_schemas.tickets import BadRow, Lane

    def pause(seconds: float, why: str) -> None:
        terminal.say(f"{why} Waiting {seconds:.0f} s.")
        time.sleep(seconds)

    def summary() -> str:
        bad = f", {counts['bad']:,} left at the desk" if counts["bad"] else ""
        new = plurals.counted(counts["new"], "new ticket")
        return f"{name}: {new}, {counts['known']:,} already known{bad}."

    desk = find_desk(load(DeskSettings).desks_file, name)
    settings, db = context.open_store()
    intake = Intake(db, settings, desk.tenant, Lane.BACKLOG, desk.name)
    counts: Counter[str] = Counter()
    said_at = time.monotonic()
    try:
        for page in pulling.pull(desk, intake, pause, from_start=from_start):
            for row in page:
                if isinstance(row, BadRow):
                    terminal.say(str(row))
                counts["bad" if isinstance(row, BadRow) else "new" if row.created else "known"] += 1
            if time.monotonic() - said_at > _PROGRESS_S:
                terminal.say(summary())
                said_at = time.monotonic()
    except BaseException:
        if counts:
            terminal.say(f"{summary()} They are kept, and the next pull goes on from there.")
        raise
    print(summary())
    raise typer.Exit(2 if counts["bad"] else 0)


@desks.command()
def check(
    name: Annotated[str | None, typer.Argument(metavar="[DESK]", help="Default: all.")] = None,
) -> None:
    """Test each desk's credentials, and print the webhook URL to paste there."""
    from tallydesk_producers.desks.config import desk_names, find_desk
    from tallydesk_schemas.desks import DeskSettings
    from tallydesk_schemas.errors import InputError, TallydeskError
    from tallydesk_schemas.settings import load

    settings = load(DeskSettings)
    names = [name] if name else desk_names(settings.desks_file)
    if not names:
        raise InputError(
            f"{settings.desks_file} is missing or names no desk. docs/integrations.md has a "
            "recipe for each, and TALLYDESK_DESKS_FILE names another file."
        )
    status = 0
    for each in names:
        try:
            lines = _checked(find_desk(settings.desks_file, each), settings)
        except TallydeskError as error:
            lines, status = [f"{each}: FAILED. {error}"], max(status, error.exit_status)
        print(terminal.plain("\n  ".join(lines)))
    raise typer.Exit(status)


def _checked(desk: Desk, settings: DeskSettings) -> list[str]:
    from tallydesk_producers.desks import credentials
    from tallydesk_producers.desks.kinds import connect
    from tallydesk_producers.desks.visit import Visit

    visit = Visit()

    def sign_in() -> tuple[str, bool]:
        with connect(desk, visit) as connector:
            return connector.check(), connector.has_notes

    signed_in, has_notes = visit.within(settings.delivery_timeout_s, sign_in)
    lines = [f"{desk.name}: OK. {desk.kind}, tenant {desk.tenant}, {signed_in}"]
    if variable := getattr(desk, "webhook_secret_env", None):
        credentials.secret(variable)
        base = (settings.public_url or f"http://127.0.0.1:{settings.port}").rstrip("/")
        lines.append(f"Webhook URL: {base}/v1/desks/{desk.name}/webhook")
        if not settings.public_url:
            lines.append("Only this machine can reach that URL. Set TALLYDESK_PUBLIC_URL.")
    elif desk.kind != "email":
        lines.append("Takes no webhooks. Set webhook_secret_env to turn them on.")
    if desk.pull_every_s:
        lines.append(f"Pulled every {desk.pull_every_s:g} s while a dispatcher runs.")
    which = "every category" if "*" in desk.public else ", ".join(desk.public)
    writes = [
        f"public replies (verified answers in {which})" if which else "",
        "private drafts and notes" if has_notes else "",
        "tags" if desk.tag else "",
    ]
    nothing = 'nothing. This desk has no private notes; opt in with public = ["*"]'
    return [*lines, f"Writes: {', '.join(filter(None, writes)) or nothing}."]


@deliveries.command("list")
def list_deliveries(
    state: Annotated[
        str | None, typer.Option(help="waiting, queued, running, delivered, skipped or failed.")
    ] = None,
    desk: DeskFilter = None,
    tenant: context.TenantFilter = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="At most this many.")] = 50,
    format: Annotated[Format, typer.Option(help="How to print them.")] = Format.TABLE,
) -> None:
    """List deliveries, newest first."""
    from rich.table import Column, Table

    from tallydesk_schemas.desks import DeliveryState
    from tallydesk_schemas.errors import InputError
    from tallydesk_store import outbox

    if state and state.lower() not in tuple(DeliveryState):
        raise InputError(f"--state should be one of {', '.join(DeliveryState)}.")
    _, db = context.open_store()
    wanted = DeliveryState(state.lower()) if state else None
    found = outbox.newest(db, tenant=tenant, desk=desk, state=wanted, limit=limit)
    if format == Format.JSONL:
        for delivery in found:
            print(delivery.model_dump_json())
        return
    if not found:
        terminal.say("No deliveries.")
        return
    names = ("Desk", "Its ticket", "State", "Tries", "What happened")
    columns = [Column(name, overflow="fold") for name in names]
    table = Table(Column("Delivery", no_wrap=True, min_width=16), *columns, box=None)
    for row in found:
        cells = (row.id, row.desk, row.external_id, row.state, str(row.attempt), row.reason or "")
        table.add_row(*map(terminal.plain, cells))
    terminal.out.print(table)


@deliveries.command()
def retry(
    delivery_id: Annotated[str | None, typer.Argument(metavar="[DELIVERY]")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every failed delivery.")] = False,
    desk: DeskFilter = None,
    tenant: context.TenantFilter = None,
) -> None:
    """Send a failed delivery again, with the same key and body. No agent runs."""
    from tallydesk_schemas.desks import DeliveryState
    from tallydesk_schemas.errors import InputError
    from tallydesk_store import outbox

    if bool(delivery_id) == every:
        raise InputError("Name one delivery, or pass --all.")
    _, db = context.open_store()
    if delivery_id:
        outbox.retry(db, delivery_id, context.actor(), tenant=tenant)
        print(f"Delivery {delivery_id} will be tried again.")
        return
    total = outbox.retry_failed(db, context.actor(), tenant=tenant, desk=desk)
    print(f"{total:,} {'delivery' if total == 1 else 'deliveries'} will be tried again.")
    if outbox.newest(db, tenant=tenant, desk=desk, state=DeliveryState.FAILED, limit=1):
        terminal.say("Mail that may already have gone is left. Retry it by its id.")


@deliveries.command()
def dismiss(
    delivery_id: Annotated[str, typer.Argument(metavar="DELIVERY")],
    tenant: context.TenantFilter = None,
) -> None:
    """Give up a failed delivery that you have dealt with by hand."""
    from tallydesk_store import outbox

    _, db = context.open_store()
    outbox.dismiss(db, delivery_id, context.actor(), tenant=tenant)
    print(f"Delivery {delivery_id} is dismissed.")
