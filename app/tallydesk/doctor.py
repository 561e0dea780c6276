"""Checks a set-up from end to end. It starts no server, fetches nothing and spends nothing."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Literal

from redis import ResponseError

from tallydesk.embedded.redis_server import running_url
from tallydesk.finance import alerts
from tallydesk.plurals import counted
from tallydesk_producers import redis_client
from tallydesk_producers.desks import credentials
from tallydesk_producers.desks.config import desk_names, find_desk
from tallydesk_schemas.base import Frozen
from tallydesk_schemas.desks import DeskSettings
from tallydesk_schemas.errors import SetupError, TallydeskError
from tallydesk_schemas.finance import FinanceSettings
from tallydesk_schemas.local_model import LocalModelSettings
from tallydesk_schemas.servers import FlowerSettings, ServerSettings
from tallydesk_schemas.settings import Settings, load
from tallydesk_schemas.status import no_sources
from tallydesk_schemas.tickets import DEFAULT_TENANT
from tallydesk_store import caps, ledger, pages, schema, status
from tallydesk_store.database import Database, connect, now
from tallydesk_workers.gateway.endpoint import Endpoint, hosted_endpoint

_LOW_DISK_BYTES = 1 << 30
_CLOCK_SKEW_S = 30
_OLDEST_REDIS = (6, 2)  # XTRIM MINID, and exclusive ranges.
_TIMEOUT_S = 10

Said = Iterator[tuple[str, str]]  # A level and its detail.


class Diagnosis(Frozen):
    subject: str
    level: Literal["ok", "warning", "problem"]
    detail: str


def examine() -> Iterator[Diagnosis]:
    """A check that fails does not keep the others from running, unless they need it."""
    try:
        settings = load(Settings)
    except TallydeskError as error:
        yield Diagnosis(subject="settings", level="problem", detail=str(error))
        return
    yield from _run("settings", partial(_settings, settings))
    yield from _run("redis", partial(_redis, settings))
    yield from _run("model", partial(_model, settings))
    yield from _run("desks", _desks)
    try:
        db = connect(settings)
    except TallydeskError as error:
        yield Diagnosis(subject="database", level="problem", detail=str(error))
        return
    with closing(db):
        for subject, check in (
            ("database", _database),
            ("prices", _prices),
            ("sources", _sources),
            ("backlog", _backlog),
        ):
            yield from _run(subject, partial(check, db, settings))


def _run(subject: str, check: Callable[[], Said]) -> Iterator[Diagnosis]:
    try:
        for level, detail in check():
            yield Diagnosis.model_validate({"subject": subject, "level": level, "detail": detail})
    except TallydeskError as error:
        yield Diagnosis(subject=subject, level="problem", detail=str(error))


def _settings(settings: Settings) -> Said:
    from tallydesk_workers.billing.configuration import check_settings
    from tallydesk_workers.runners.contract import load_runner

    for group in (ServerSettings, DeskSettings, FlowerSettings, LocalModelSettings):
        load(group)
    alerts.signing_key(load(FinanceSettings))
    check_settings()
    load_runner(settings.runner)
    yield "ok", f"Runner {settings.runner}, judge {settings.active_judge}, home {settings.home}"


def _redis(settings: Settings) -> Said:
    if not (url := running_url(settings)):
        yield "ok", "Embedded. It starts when a command needs it"
        return
    redis_client.check(url)
    try:
        with redis_client.connect(url) as redis:
            info = redis.info()
    except ResponseError:
        yield "warning", "It answers, and refuses INFO, so its set-up was not checked"
        return
    version = str(info.get("redis_version", "0"))
    if tuple(int(part) for part in version.split(".")[:2]) < _OLDEST_REDIS:
        raise SetupError(f"Redis {version} is too old. Use 6.2 or later.")
    yield "ok", f"Redis {version} answers"
    if not info.get("aof_enabled"):
        yield "warning", "A restart would lose unread inbox entries. Set `appendonly yes`"
    if info.get("maxmemory") and str(info.get("maxmemory_policy")).startswith("allkeys"):
        yield "warning", "It may evict the inbox. Set `maxmemory-policy noeviction`"


def _model(settings: Settings) -> Said:
    if not settings.hosted:
        yield "ok", f"Local. What is missing is fetched into {settings.cache} at the first start"
        return
    endpoint = hosted_endpoint(settings)
    for number, key in enumerate(endpoint.keys, start=1):
        listed = _listed_models(endpoint, key, number)
        if listed is None:
            yield "warning", f"{endpoint.provider} answers, but key {number} could not list models"
        elif missing := [m for m in endpoint.models if not {m, f"{m}:latest"} & listed]:
            yield "warning", f"{endpoint.provider} does not list {missing[0]}. Check the name"
        else:
            yield "ok", f"{endpoint.provider} takes key {number} and lists {endpoint.model}"


def _listed_models(endpoint: Endpoint, key: str, number: int) -> set[str] | None:
    import httpx

    url = f"{endpoint.base_url.rstrip('/')}/models"
    try:
        reply = httpx.get(url, headers={"authorization": f"Bearer {key}"}, timeout=_TIMEOUT_S)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SetupError(
            f"{endpoint.provider} did not answer ({type(error).__name__}). Check OPENAI_BASE_URL."
        ) from None
    if reply.status_code == 401:
        name = "OPENAI_API_KEY" if number == 1 else "TALLYDESK_EXTRA_API_KEYS"
        raise SetupError(f"{endpoint.provider} refuses key {number}. Correct {name}.")
    if reply.is_redirect:
        raise SetupError(
            f"{endpoint.provider} redirects. Set OPENAI_BASE_URL to the final address."
        )
    try:
        return {str(model["id"]) for model in reply.json()["data"]}
    except (ValueError, KeyError, TypeError):
        return None


def _desks() -> Said:
    path = load(DeskSettings).desks_file
    for name in desk_names(path):
        try:
            desk = find_desk(path, name)
            for field, variable in desk:
                if field.endswith("_env") and variable:
                    credentials.secret(variable)
            yield "ok", f"{name} ({desk.kind}) has its settings and secrets"
        except TallydeskError as error:
            yield "problem", str(error)


def _database(db: Database, settings: Settings) -> Said:
    with db.write() as conn:
        skew = abs(now(conn) - time.time())
    place = db.url.set(query={}).render_as_string(hide_password=True)
    yield "ok", f"{place} has format {schema.revisions()[-1]}"
    if skew > _CLOCK_SKEW_S:
        yield "warning", f"Its clock is {skew:.0f} s from this machine's. Check both"
    if (
        not db.is_postgres
        and (free := shutil.disk_usage(str(db.url.database)).free) < _LOW_DISK_BYTES
    ):
        yield "warning", f"Its disk has only {free >> 20} MiB free"


def _prices(db: Database, settings: Settings) -> Said:
    from tallydesk_workers.gateway.prices import model_price

    if not settings.hosted:
        return
    endpoint = hosted_endpoint(settings)
    own = (budget.own for budget in caps.listed(db, settings))
    money = [settings.ticket_budget_usd, settings.daily_budget_usd, settings.monthly_budget_usd]
    money += [cap for each in own for cap in (each.daily_usd, each.monthly_usd)]
    for model in endpoint.models:
        fix = f"Set one with `tallydesk prices set {model} --input USD --output USD`"
        if price := ledger.stored_price(db, model) or model_price(settings, endpoint, model):
            yield "ok", f"{model}: ${price.input:f} in and ${price.output:f} out, a million tokens"
        elif any(cap is not None for cap in money):
            yield "problem", f"{model} has no price, so a money budget refuses it. {fix}"
        else:
            yield "warning", f"{model} has no price, so receipts show tokens alone. {fix}"


def _sources(db: Database, settings: Settings) -> Said:
    web = " and web search" if settings.web_search else ""
    for tenant in [budget.tenant for budget in caps.listed(db, settings)] or [DEFAULT_TENANT]:
        if (count := pages.page_count(db, tenant)) or web:
            yield "ok", f"Tenant {tenant} has {counted(count, 'indexed page')}{web}"
        else:
            yield "warning", no_sources(tenant)


def _backlog(db: Database, settings: Settings) -> Said:
    found = status.read(db, settings)
    yield from (("problem", problem) for problem in found.problems)
    if found.healthy:
        yield "ok", f"Nothing is held up. Workers alive: {found.workers}"
