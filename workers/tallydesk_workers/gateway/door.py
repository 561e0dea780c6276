"""Reserve, send, settle: the one door through which a paid request leaves."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple

from tallydesk_schemas.failures import Failure, Retry, Wait
from tallydesk_schemas.money import Usage
from tallydesk_schemas.tickets import Cause
from tallydesk_store import ledger, pacing
from tallydesk_store.claims import Claim
from tallydesk_store.gates import Gated, Route
from tallydesk_store.ledger import Hold, Request, Stored
from tallydesk_workers.gateway import engines, web
from tallydesk_workers.gateway.chat import Completion, Prompt, read_completion
from tallydesk_workers.gateway.clients import Gateway
from tallydesk_workers.gateway.engines import Hit
from tallydesk_workers.gateway.faults import Fault, Service
from tallydesk_workers.gateway.prices import search_price
from tallydesk_workers.patience import off_loop

# An attempt may spend this long, beyond its timeout, on the rate limit and on open holds. It fits
# inside the lease's margin.
PATIENCE_S = 20


class Offer(NamedTuple):
    request: Request
    service: Service
    send: Callable[[str], Awaitable[tuple[str, Usage | None]]]


class Door:
    """The gateway as one attempt sees it. Agents get this, and no key, URL or client."""

    def __init__(self, gateway: Gateway, claim: Claim, deadline: asyncio.Timeout) -> None:
        self._gateway = gateway
        self._claim = claim
        self._deadline = deadline
        self._patience_s: float = PATIENCE_S
        self._shut = False
        self._sending: set[asyncio.Future[tuple[str, Usage | None]]] = set()
        self._buying: set[asyncio.Task[Stored]] = set()

    async def ask(self, step: str, prompt: Prompt, *, reconciling: bool = False) -> Completion:
        gateway = self._gateway
        digest, bound = _digest(prompt.encoded()), prompt.bound()
        offers = [
            Offer(
                Request(
                    step, digest, "model", way.route, way.model, gateway.prices[way.model], bound
                ),
                gateway.chat.service,
                partial(gateway.chat.send, way, prompt),
            )
            for way in gateway.endpoint.ways(
                gateway.endpoint.reconciler_model if reconciling else None
            )
        ]
        stored = await self._shielded(offers)
        return read_completion(stored.hold_id, stored.reply)

    async def search(self, step: str, text: str) -> list[Hit]:
        gateway = self._gateway
        query, domains = engines.plain_query(text), gateway.settings.search_domains
        if not query:
            return []
        digest = _digest(repr((query, domains)).encode())
        offers = []
        for engine in gateway.engines:
            price = search_price(gateway.settings, engine)
            route = Route(engine.name, f"search:{engine.name}")
            request = Request(step, digest, "search", route, engine.name, price, Usage())
            send = partial(web.send, gateway.http, engine, query, domains)
            offers.append(Offer(request, web.service_of(engine), send))
        return web.read_hits((await self._shielded(offers)).reply, domains)

    async def reject(self, completion: Completion) -> None:
        await off_loop(ledger.reject, self._gateway.db, self._claim.ticket_id, completion.hold_id)

    async def shut(self) -> Failure | None:
        """Cut the request under way, settle it, and return what that means for the attempt."""
        self._shut = True
        for sending in self._sending:
            sending.cancel()
        ended = await asyncio.gather(*self._buying, return_exceptions=True)
        return next((end for end in ended if isinstance(end, Failure)), None)

    async def _shielded(self, offers: Sequence[Offer]) -> Stored:
        # A framework that cancels its caller must not come between a request and its settlement.
        buying = asyncio.create_task(self._buy(offers))
        self._buying.add(buying)
        try:
            return await asyncio.shield(buying)
        finally:
            if buying.done():
                self._buying.discard(buying)

    async def _buy(self, offers: Sequence[Offer]) -> Stored:
        """Try each route that is open, each with a reservation of its own."""
        waits: list[Wait] = []
        for offer in offers:
            try:
                hold = await self._reserve(offer.request)
                return hold if isinstance(hold, Stored) else await self._spend(hold, offer)
            except Gated as closed:
                waits.append(closed)
                if self._shut:
                    break
        # An outage ends by itself, so it is the better reason to give.
        raise min(waits, key=lambda wait: wait.cause is Cause.PROVIDER_SETUP)

    async def _reserve(self, request: Request) -> Hold | Stored:
        db, settings = self._gateway.db, self._gateway.settings
        while True:
            try:
                if settings.max_rpm:
                    provider, interval_s = request.route.provider, 60 / settings.max_rpm
                    turn_s = await off_loop(pacing.pace, db, provider, interval_s, self._patience_s)
                    await self._pause(turn_s)
                self._check_open()
                return await off_loop(ledger.reserve, db, settings, self._claim, request)
            except Wait as wait:
                # Waiting in the slot keeps the rest of the backlog from filing past in vain.
                if wait.cause not in (Cause.PACED, Cause.OPEN_HOLDS) or self._patience_s <= 0:
                    raise
                await self._pause(min(wait.seconds, self._patience_s))

    async def _spend(self, hold: Hold, offer: Offer) -> Stored:
        db = self._gateway.db
        if self._shut:
            await off_loop(ledger.settle, db, hold, "released")
            self._check_open()
        sending = asyncio.ensure_future(offer.send(hold.id))
        self._sending.add(sending)
        try:
            reply, usage = await sending
        except Fault as raised:
            fault = raised
        except asyncio.CancelledError:
            fault = offer.service.lost("did not answer within TALLYDESK_STAGE_TIMEOUT_S")
            if self._gateway.stopping:
                fault = Fault("assumed", interrupted())
        else:
            await off_loop(ledger.settle, db, hold, usage or "assumed", reply=reply)
            return Stored(hold.id, reply)
        finally:
            self._sending.discard(sending)

        trouble = fault.trouble
        if trouble and not trouble.certain and not hold.probe and self._claim.attempt > 1:
            trouble = None  # One ticket's retries do not make a run of failures.
        await off_loop(ledger.settle, db, hold, fault.hold, trouble=trouble)
        if trouble and (trouble.certain or hold.probe):
            raise Gated(trouble.cause, trouble.reason)
        raise fault.failure

    async def _pause(self, seconds: float) -> None:
        """Time spent waiting for a turn does not count against the stage's timeout."""
        self._check_open()
        self._patience_s -= seconds
        if not self._deadline.expired():
            self._deadline.reschedule((self._deadline.when() or 0) + seconds)
        while seconds > 0:
            await asyncio.sleep(min(seconds, 0.5))
            seconds -= 0.5
            self._check_open()

    def _check_open(self) -> None:
        if self._gateway.stopping:
            raise interrupted()
        if self._shut:
            raise timed_out()


def interrupted() -> Wait:
    return Wait(Cause.INTERRUPTED, "Its worker was stopped")


def timed_out() -> Retry:
    return Retry("The stage did not end within TALLYDESK_STAGE_TIMEOUT_S")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
