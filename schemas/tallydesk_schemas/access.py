"""Who may use the API and the console."""

from datetime import datetime
from enum import StrEnum

from tallydesk_schemas.base import Frozen
from tallydesk_schemas.tickets import Ticket


class Role(StrEnum):
    INTEGRATION = "integration"
    OPS = "ops"
    FINANCE = "finance"


class Token(Frozen):
    """A stored token, without its secret."""

    id: str
    name: str
    role: Role
    tenant: str | None  # Null for one that works for every tenant.
    created_at: datetime
    revoked_at: datetime | None


class Caller(Frozen):
    """Whoever presented a token."""

    token_id: str
    name: str
    roles: frozenset[Role]
    tenant: str | None

    @property
    def reads_text(self) -> bool:
        return bool(self.roles - {Role.FINANCE})

    def view(self, ticket: Ticket) -> Ticket:
        """The ticket as this caller may see it."""
        if self.reads_text:
            return ticket
        # What is kept is listed, so that a field added later cannot reach finance by oversight.
        kept = ticket.model_dump(include=_WITHOUT_TEXT)
        return Ticket.model_validate({**_BLANK, **kept})


ADMIN = Caller(token_id="admin", name="admin", roles=frozenset(Role), tenant=None)

_WITHOUT_TEXT = {
    *("id", "external_id", "tenant", "source", "revision", "lane", "state", "stage", "cause"),
    *("category", "priority", "escalate", "created_at", "ended_at"),
}
_BLANK = {
    **dict.fromkeys(("reason", "direct_answer", "web_answer", "billing", "verdict")),
    "subject": "",
    "body": "",
    "notes": (),
}
