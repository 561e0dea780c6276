"""The Researcher answers from the sources."""

from tallydesk_schemas.findings import Findings
from tallydesk_workers.agents.researcher import RESEARCHER
from tallydesk_workers.case import Case
from tallydesk_workers.runners.contract import TriageRunner
from tallydesk_workers.search import SHOWN, search
from tallydesk_workers.stages.moderation import WITHHELD, moderate
from tallydesk_workers.stages.orchestration import run_agents


async def run(runner: TriageRunner, case: Case) -> Findings:
    # The direct answer is not even in this stage's state, so no runner can show it.
    blind = case.claim.findings.but(direct_answer=None)
    findings = await run_agents(runner, case, (RESEARCHER,), await search(case, blind))
    if research := findings.research:
        findings, flagged = await moderate(case, findings, "sourced answer", research.answer)
        if flagged:
            withheld = {"answer": WITHHELD, "citations": [], "confidence": 0.0}
            findings = findings.but(research=research.model_copy(update=withheld))
    if case.judged_locally:
        findings = _shortlist(findings)
    return findings.but(direct_answer=case.claim.findings.direct_answer)


def _shortlist(findings: Findings) -> Findings:
    """The local judge reads many candidates. Keep the cited ones, and those of the best pages."""
    if not findings.research:
        return findings
    best: dict[str, int] = {}
    for number, passage in enumerate(findings.passages, start=1):
        best.setdefault(passage.url, number)
    cited = (citation.passage for citation in findings.research.citations)
    kept = sorted({*cited, *list(best.values())[:SHOWN]})
    citations = [
        citation.model_copy(update={"passage": kept.index(citation.passage) + 1})
        for citation in findings.research.citations
    ]
    return findings.but(
        passages=tuple(findings.passages[number - 1] for number in kept),
        read=len(kept),
        research=findings.research.model_copy(update={"citations": citations}),
    )
