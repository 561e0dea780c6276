"""Compares the two answers, and writes the cited reply or refuses."""

from tallydesk_schemas.agents import Reconciliation
from tallydesk_schemas.findings import Findings
from tallydesk_workers.agents.agent import DATA_RULE, Agent, passages_text, tagged, ticket_text
from tallydesk_workers.case import Case
from tallydesk_workers.judges.reconciler import reconcile
from tallydesk_workers.supervisor import Role

INSTRUCTIONS = f"""\
Compare the direct answer (from memory) with the sourced answer. A contradiction is incompatible
facts; more detail is not one. It is material if the customer would act differently, else minor.
Then write the reply to the customer from the passages alone. Cite only the passages that it rests
on, by number, and as each quote copy one sentence exactly. Use no figure, date or link that a cited
passage lacks, and promise no action. Confidence is the chance that the reply answers the question.
Say if it needs the customer's private account data. {DATA_RULE}"""


def _brief(case: Case, findings: Findings) -> str:
    assert findings.research
    cited = {citation.passage for citation in findings.research.citations}
    numbers = [number for number in range(1, len(findings.passages) + 1) if number in cited]
    return "\n".join(
        (
            ticket_text(case),
            tagged("direct", findings.direct_answer or ""),
            tagged("sourced", findings.research.answer),
            passages_text(findings, numbers),
        )
    )


def _judge(case: Case, findings: Findings) -> Reconciliation:
    assert findings.research
    direct = findings.direct_answer or ""
    return reconcile(case.question, direct, findings.research, case.settings.cache)


async def _record(case: Case, findings: Findings, output: Reconciliation) -> Findings:
    return findings.but(reconciliation=output)


RECONCILER = Agent(
    role=Role.RECONCILER,
    instructions=INSTRUCTIONS,
    output=Reconciliation,
    max_tokens=700,
    brief=_brief,
    record=_record,
    judge=_judge,
)
