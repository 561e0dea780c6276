"""List prices. A price that the operator has stored for a date comes before these."""

from decimal import Decimal
from functools import cache

from tallydesk_schemas.money import Price
from tallydesk_schemas.settings import Settings
from tallydesk_workers.gateway.endpoint import Endpoint
from tallydesk_workers.gateway.engines import Engine


def model_price(settings: Settings, endpoint: Endpoint, model: str) -> Price | None:
    if model in settings.prices:
        return settings.prices[model]
    return Price() if endpoint.is_local else _listed(endpoint.base_url, model)


def search_price(settings: Settings, engine: Engine) -> Price:
    return settings.prices.get(engine.name, Price(request=engine.list_price))


@cache
def _listed(base_url: str, model: str) -> Price | None:
    import genai_prices

    usage = genai_prices.Usage(input_tokens=1)
    try:
        found = genai_prices.calc_price(usage, model, provider_api_url=base_url).model_price
    except LookupError:
        try:  # A proxy, which bills as the model's maker does as far as we can know.
            found = genai_prices.calc_price(usage, model).model_price
        except LookupError:
            return None

    def rate(name: str) -> Decimal | None:
        # Higher tiers begin far above the size of our prompts.
        value = getattr(found, name, None)
        return None if value is None else Decimal(getattr(value, "base", value))

    return Price(
        input=rate("input_mtok") or Decimal(0),
        cached_input=rate("cache_read_mtok"),
        output=rate("output_mtok") or Decimal(0),
        request=(rate("requests_kcount") or Decimal(0)) / 1000,
    )
