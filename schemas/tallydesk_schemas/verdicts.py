"""The outcome of a ticket."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from tallydesk_schemas.agents import Severity
from tallydesk_schemas.base import Frozen

MIN_CONFIDENCE = 0.60
REFUSAL = "I couldn't verify this confidently."

Judge = Literal["model", "local"]


class Source(Frozen):
    url: str
    title: str
    quote: str
    passage: int = Field(description="The number of the stored passage that holds the quote.")
    read_at: datetime

    @property
    def line(self) -> str:
        """How `resolved_answer` names this page, below the reply."""
        return f"Source: {self.title} ({self.url})"


class Verdict(Frozen):
    query: str
    direct_answer: str = ""
    web_answer: str = ""
    sources: tuple[Source, ...] = ()
    contradiction_found: bool = False
    contradiction_severity: Severity = "none"
    contradiction_detail: str = ""
    resolved_answer: str = REFUSAL
    confidence: float = 0.0
    verified: bool = False
    judge: Judge | None = Field(default=None, description="Null when a guard decided.")
    reviewed_by: str | None = Field(default=None, description="Who approved or rejected it.")
    edited: bool = Field(default=False, description="The reviewer rewrote `resolved_answer`.")
    excerpt_cut: bool = Field(default=False, description="The agents saw part of the ticket.")
