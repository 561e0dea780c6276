"""Which model endpoint a worker calls, and its routes: each key, then the fallback model."""

from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from tallydesk_schemas.errors import SetupError
from tallydesk_schemas.settings import Settings
from tallydesk_store.gates import Route

OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_HOSTED_MODEL = "gpt-4o-mini"
LOCAL = "local"
_NO_KEY = "none"  # The client insists on a key, which a keyless server ignores.


class Way(NamedTuple):
    route: Route
    key_number: int
    model: str


@dataclass(frozen=True)
class Endpoint:
    provider: str
    base_url: str
    model: str
    reconciler_model: str | None = None
    fallback_model: str | None = None
    keys: tuple[str, ...] = field(default=(_NO_KEY,), repr=False)

    @property
    def is_local(self) -> bool:
        return self.provider == LOCAL

    @property
    def on_loopback(self) -> bool:
        return urlsplit(self.base_url).hostname in ("localhost", "127.0.0.1", "::1")

    @property
    def is_openai(self) -> bool:
        return self.provider.endswith(("api.openai.com", ".openai.azure.com"))

    @property
    def models(self) -> list[str]:
        named = (self.model, self.reconciler_model, self.fallback_model)
        return [model for model in dict.fromkeys(named) if model]

    def ways(self, model: str | None = None) -> list[Way]:
        """In the order in which they are tried. A gate's name holds a key's number, never a key."""
        models = [("", model or self.model)]
        if self.fallback_model:
            models.append((" fallback", self.fallback_model))
        return [
            Way(Route(self.provider, f"model:{self.provider} key {number + 1}{tier}"), number, name)
            for tier, name in models
            for number in range(len(self.keys))
        ]


def provider_of(url: str) -> str:
    """Its name in the ledger: the host, without any login."""
    return urlsplit(url).netloc.rpartition("@")[2].lower()


def hosted_endpoint(settings: Settings) -> Endpoint:
    url = settings.base_url or OPENAI_URL
    keys = [key.get_secret_value() for key in (settings.api_key, *settings.extra_api_keys) if key]
    endpoint = Endpoint(
        provider=provider_of(url),
        base_url=url,
        model=settings.model or DEFAULT_HOSTED_MODEL,
        reconciler_model=settings.reconciler_model,
        fallback_model=settings.fallback_model,
        keys=tuple(keys or [_NO_KEY]),
    )
    if endpoint.is_openai and not keys:
        raise SetupError(
            f"OPENAI_API_KEY is missing, and {endpoint.provider} needs one. "
            "Set it, or unset OPENAI_BASE_URL to use the local model."
        )
    return endpoint
