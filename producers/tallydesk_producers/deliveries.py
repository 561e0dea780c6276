"""The dispatcher's work for desks: publish what is owed, and pull the desks that ask for it."""

import threading
import time
from collections.abc import Callable

import structlog

from tallydesk_producers import broker, doorbell
from tallydesk_producers.desks.config import desk_names, find_desk
from tallydesk_producers.desks.pulling import pull
from tallydesk_producers.dispatcher import Chore
from tallydesk_producers.intake import Intake
from tallydesk_schemas.desks import Desk, DeskSettings
from tallydesk_schemas.errors import InputError, TallydeskError
from tallydesk_schemas.messages import DELIVER_TASK, queue_name
from tallydesk_schemas.settings import Settings, load
from tallydesk_schemas.tickets import BadRow, Lane
from tallydesk_store import cursors, outbox_attempts
from tallydesk_store.database import Database

_ROUND_S = 0.2
_SWEEP_S = 1.0

log = structlog.get_logger()


def chore(db: Database, settings: Settings, redis_url: str) -> Chore:
    """Publishes deliveries, and takes back those whose message or worker was lost."""
    return Chore("deliveries", _ROUND_S, Courier(db, settings, redis_url).round)


def pulling_chore(db: Database, settings: Settings, redis_url: str) -> Chore:
    """Pulls each desk that has `pull_every_s`, as a mailbox does by default."""
    return Chore("pulls", 1, Poller(db, settings, doorbell.Doorbell(redis_url).ring).round)


class Courier:
    def __init__(self, db: Database, settings: Settings, redis_url: str) -> None:
        self._db = db
        self._redis = doorbell.connect(redis_url)
        self._app = broker.celery_app(redis_url)
        # Deliveries run on the workers' threads, so they get a small share of them.
        self._window = load(DeskSettings).delivery_window or min(8, max(2, settings.slots // 4))
        self._sweep_at = 0.0

    def round(self) -> None:
        if time.monotonic() >= self._sweep_at:
            self._sweep_at = time.monotonic() + _SWEEP_S
            self.sweep()
        self.publish()

    def publish(self) -> int:
        """The commit comes first: a message that is then lost is found by the sweep."""
        messages = outbox_attempts.take(self._db, self._window)
        for message in messages:
            self._app.send_task(
                DELIVER_TASK,
                args=tuple(message),
                task_id=message.task_id,
                queue=queue_name(Lane.BACKLOG),
            )
        return len(messages)

    def sweep(self) -> None:
        outbox_attempts.reclaim(self._db)
        if overdue := outbox_attempts.overdue(self._db):
            outbox_attempts.requeue(self._db, *broker.present_and_gone(self._redis, overdue))


class Poller:
    """Each pull has a thread of its own, so a slow desk delays no other."""

    def __init__(self, db: Database, settings: Settings, wake: Callable[[], None]) -> None:
        self._db = db
        self._settings = settings
        self._wake = wake
        self._path = load(DeskSettings).desks_file
        self._pulls: dict[str, threading.Thread] = {}

    def round(self) -> None:
        mistake = None
        for name in desk_names(self._path):
            if name in self.pulling():
                continue
            try:
                desk = find_desk(self._path, name)
            except InputError as error:
                mistake = error
                continue
            if desk.pull_every_s and cursors.take_turn(self._db, name, desk.pull_every_s):
                self._pulls[name] = threading.Thread(target=self._pull, args=(desk,), daemon=True)
                self._pulls[name].start()
        if mistake:
            raise mistake

    def pulling(self) -> set[str]:
        return {name for name, thread in self._pulls.items() if thread.is_alive()}

    def _pull(self, desk: Desk) -> None:
        intake = Intake(self._db, self._settings, desk.tenant, Lane.LIVE, desk.name, self._wake)
        try:
            for page in pull(desk, intake, lambda seconds, _: time.sleep(seconds)):
                for row in page:
                    if isinstance(row, BadRow):
                        log.warning("left at the desk", where=row.where, reason=row.reason)
        except TallydeskError as error:
            log.warning("will pull again", desk=desk.name, error=str(error))
