"""An answer from the sources alone. It never sees the direct answer, or it would restate it."""

from tallydesk_schemas.agents import Research
from tallydesk_schemas.findings import Findings
from tallydesk_workers.agents.agent import DATA_RULE, Agent, passages_text, ticket_text
from tallydesk_workers.case import Case
from tallydesk_workers.judges.researcher import research
from tallydesk_workers.search import search
from tallydesk_workers.supervisor import Role

INSTRUCTIONS = f"""\
Answer the ticket from the numbered passages alone. A passage about another product is not evidence.
answer: a few plain sentences, in the passage's own words.
citations: the passage that holds the answer, by its number, and as its quote the one sentence that
states it, copied exactly. A second only if the answer needs it.
confidence: the chance, from 0 to 1, that the passages answer the question.
next_query: null. But if they do not answer it, cite nothing and put other search words here.
{DATA_RULE}"""


def _brief(case: Case, findings: Findings) -> str:
    unread = list(range(findings.read + 1, len(findings.passages) + 1))
    return f"{ticket_text(case)}\n{passages_text(findings, unread)}"


def _judge(case: Case, findings: Findings) -> Research:
    ranked = [(passage, passage.score or 0.0) for passage in findings.passages[findings.read :]]
    found = research(case.question, ranked, case.settings.cache)
    cited = [c.model_copy(update={"passage": findings.read + c.passage}) for c in found.citations]
    return found.model_copy(update={"citations": cited})


async def _record(case: Case, findings: Findings, output: Research) -> Findings:
    return await search(case, findings.but(research=output, read=len(findings.passages)))


RESEARCHER = Agent(
    role=Role.RESEARCHER,
    instructions=INSTRUCTIONS,
    output=Research,
    max_tokens=500,
    brief=_brief,
    record=_record,
    judge=_judge,
)
