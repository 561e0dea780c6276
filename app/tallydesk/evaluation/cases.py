"""A labelled set: JSON Lines, one case on each. docs/quality.md describes the fields."""

from pathlib import Path
from typing import Literal, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from tallydesk_producers.json_values import parse_json
from tallydesk_producers.small_files import read_text
from tallydesk_schemas.base import Frozen
from tallydesk_schemas.errors import InputError, describe

MAX_CASES = 10_000
_MAX_MIB = 64


class Case(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str | None = None
    question: str = Field(min_length=1)
    answerable: bool = True
    page: str | None = None
    answer: str | None = None
    yes_no: Literal["yes", "no"] | None = None
    direct_answer: str | None = None
    contradiction: bool | None = None

    @model_validator(mode="after")
    def _contradiction_needs_an_answer(self) -> Self:
        if self.contradiction is not None and not self.direct_answer:
            raise ValueError("contradiction needs a direct_answer to be about")
        return self


def read_cases(path: Path) -> list[Case]:
    """Every case, or an error: a score on part of a set would mislead."""
    cases = []
    text = read_text(path, limit_mib=_MAX_MIB, fix="Give a JSON Lines file.", also=("cp1252",))
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            cases.append(Case.model_validate(parse_json(line)))
        except (InputError, ValidationError) as error:
            cause = describe(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{path.name} line {number}: {cause}") from None
        if len(cases) > MAX_CASES:
            raise InputError(f"{path.name} has more than {MAX_CASES:,} cases. Split it.")
    if not cases:
        raise InputError(f"{path.name} holds no cases. Write one JSON object on each line.")
    return cases
