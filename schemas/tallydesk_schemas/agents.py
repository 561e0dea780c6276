"""What the agents write. A chat model or a local judge fills the same schema."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from tallydesk_schemas.base import Frozen

Priority = Literal["low", "normal", "high", "urgent"]
Severity = Literal["none", "minor", "material"]
Short = Annotated[str, Field(max_length=60)]  # Keeps a small model from running on.


def _as_share(value: object) -> object:
    """Some servers do not enforce a number's range, and a model then writes 95 for 0.95."""
    return value / 100 if isinstance(value, int | float) and 1 < value <= 100 else value


Confidence = Annotated[float, Field(ge=0, le=1), BeforeValidator(_as_share)]


class Output(Frozen):
    """Every field is required and no other is offered, as strict structured output demands."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class Classification(Output):
    category: str
    priority: Priority
    escalate: bool
    escalation_reason: str


class BillingRequest(Output):
    action: Literal["none", "refund", "credit", "cancel", "change_plan", "invoice"]
    amount: Short | None
    currency: Short | None
    order_reference: Short | None


class Citation(Output):
    passage: int  # Counts from 1, in the order in which the passages were shown.
    quote: str


class Research(Output):
    answer: str
    citations: list[Citation]
    confidence: Confidence
    next_query: str | None


class Reconciliation(Output):
    contradiction_severity: Severity
    contradiction_detail: str
    resolved_answer: str
    citations: list[Citation]
    confidence: Confidence
    needs_private_data: bool
