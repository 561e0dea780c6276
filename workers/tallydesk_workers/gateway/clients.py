"""A worker process's clients and keys, which its attempts share."""

import httpx

from tallydesk_schemas.settings import Settings
from tallydesk_store.database import Database
from tallydesk_workers.gateway import engines
from tallydesk_workers.gateway.chat import Chat
from tallydesk_workers.gateway.endpoint import Endpoint
from tallydesk_workers.gateway.prices import model_price


class Gateway:
    def __init__(self, db: Database, settings: Settings, endpoint: Endpoint) -> None:
        self.db = db
        self.settings = settings
        self.endpoint = endpoint
        self.chat = Chat(endpoint)
        self.http = httpx.AsyncClient()
        self.engines = engines.configured(settings)
        self.prices = {name: model_price(settings, endpoint, name) for name in endpoint.models}
        self.stopping = False

    @property
    def moderates(self) -> bool:
        asked = self.settings.moderation
        return self.endpoint.provider.endswith("api.openai.com") if asked is None else asked
