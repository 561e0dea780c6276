"""Guards first. Then category and priority, the billing fields, and a direct answer."""

from tallydesk_schemas.failures import HandOff, Wait
from tallydesk_schemas.findings import Findings
from tallydesk_schemas.status import no_sources
from tallydesk_schemas.tickets import Cause
from tallydesk_store import gates, pages
from tallydesk_workers.agents.assistant import ASSISTANT
from tallydesk_workers.agents.billing import BILLING
from tallydesk_workers.agents.classifier import classifier
from tallydesk_workers.case import Case
from tallydesk_workers.guards.injection import find_injection
from tallydesk_workers.guards.small_talk import small_talk_reply
from tallydesk_workers.patience import off_loop
from tallydesk_workers.runners.contract import TriageRunner
from tallydesk_workers.stages.ending import Ending, refusal
from tallydesk_workers.stages.moderation import WITHHELD, moderate
from tallydesk_workers.stages.orchestration import run_agents


async def run(runner: TriageRunner, case: Case) -> Findings | Ending:
    findings = case.claim.findings
    if case.excerpt.cut:
        limit = case.settings.excerpt_chars
        findings = findings.noting(f"The agents saw {limit:,} characters of a longer ticket")
    if ending := _guard(case, findings):
        return ending
    await _require_sources(case)
    findings, flagged = await moderate(case, findings, "ticket", case.question)
    if flagged:
        hand_off = HandOff(Cause.BLOCKED, "Moderation flagged the ticket")
        return Ending(findings, refusal(case, findings), hand_off)

    agents = (classifier(case.place.categories), BILLING, ASSISTANT)
    findings = await run_agents(runner, case, agents, findings)
    if findings.classification and findings.classification.escalate:
        reason = findings.classification.escalation_reason
        hand_off = HandOff(Cause.ESCALATED, "Escalated", detail=reason)
        return Ending(findings, refusal(case, findings), hand_off)
    findings, flagged = await moderate(
        case, findings, "direct answer", findings.direct_answer or ""
    )
    return findings.but(direct_answer=WITHHELD) if flagged else findings


def _guard(case: Case, findings: Findings) -> Ending | None:
    verdict = refusal(case, findings)
    for text in (case.question, *(turn.text for turn in case.claim.history)):
        if match := find_injection(text):
            reason = f"It looks like a prompt injection ({match.kind.replace('_', ' ')})"
            hand_off = HandOff(Cause.BLOCKED, reason, detail=f'"{match.phrase}"')
            return Ending(findings.noting(hand_off.full_reason), verdict, hand_off)
    if reply := small_talk_reply(case.question):
        answered = verdict.model_copy(update={"resolved_answer": reply})
        return Ending(findings.noting("Small talk, answered without a model"), answered)
    return None


async def _require_sources(case: Case) -> None:
    db, tenant = case.place.db, case.claim.tenant
    if case.settings.web_search or await off_loop(pages.has_pages, db, tenant):
        return
    wait = Wait(Cause.NO_SOURCES, no_sources(tenant))
    await off_loop(gates.close_sources, db, tenant, wait)
    raise wait
