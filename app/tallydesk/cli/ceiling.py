"""The most that a number of tickets can cost."""

from tallydesk_schemas.money import Usage, to_nanos, usd_text
from tallydesk_schemas.settings import Settings
from tallydesk_store import ledger
from tallydesk_store.database import Database
from tallydesk_workers.gateway import engines
from tallydesk_workers.gateway.endpoint import hosted_endpoint
from tallydesk_workers.gateway.prices import model_price, search_price


def ceiling(db: Database, settings: Settings, tickets: int) -> str:
    """As if each ticket spent its whole budget at the dearest rate, and retried every search."""
    budget = settings.ticket_budget_tokens
    tokens = f"At most {tickets * budget:,} tokens ({budget:,} a ticket)"
    dearest = 0
    if settings.hosted:
        endpoint = hosted_endpoint(settings)
        for model in endpoint.models:
            price = ledger.stored_price(db, model) or model_price(settings, endpoint, model)
            if price is None:
                return f"{tokens}. {model} has no known price: set one in TALLYDESK_PRICES."
            extremes = (Usage(input_tokens=budget), Usage(output_tokens=budget))
            dearest = max(dearest, *map(price.cost, extremes))
    searches = [
        ledger.stored_price(db, engine.name) or search_price(settings, engine)
        for engine in engines.configured(settings)
    ]
    dearest += settings.max_attempts * max((price.cost(Usage()) for price in searches), default=0)
    if settings.ticket_budget_usd is not None:
        dearest = min(dearest, to_nanos(settings.ticket_budget_usd))
    return f"{tokens} and ${usd_text(tickets * dearest)}."
