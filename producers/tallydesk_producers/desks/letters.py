"""Turns an outcome into a letter, and a letter into text that stays text at the desk."""

import html
import re

from tallydesk_producers.text import clean
from tallydesk_schemas.desks import Citation, Desk, Letter, Thread
from tallydesk_schemas.tickets import Cause
from tallydesk_schemas.verdicts import REFUSAL, Verdict
from tallydesk_store.outbox_attempts import Owed

# Zendesk and Chatwoot run a comment through Liquid, which can print the account's data.
_TEMPLATE = re.compile(r"\{(?=[{%])")
_MARKDOWN = r"""(?P<url>https?://[\w.~:/?#@!$&*+,;=%-]*[\w/=])
  | (?P<mark>[\\`*<~|] | &(?=\#?\w{1,32};) | (?<![^\W_])_ | _(?![^\W_]) | \](?=[(:\[])
            | ^[ \t]*+(?:(?:[-+]|\d{1,9}[.)])[ \t]++)*(?:[>=/]|\#(?!\d)|-(?=-|[ \t]*+$)))"""
_CHAT = re.compile(_MARKDOWN, re.VERBOSE | re.MULTILINE)
# A forge notifies whoever is mentioned, and links back from any issue that is named.
_FORGE = re.compile(
    rf"""(?P<reference>(?:(?<![A-Za-z0-9])@[\w/-]++ | [\#!]\d++ | \bGH-\d++)
                      (?:@[\w/-]++ | [\#!]\d++ | GH-\d++)*+)
       | {_MARKDOWN} | (?P<dollar>\$)""",
    re.VERBOSE | re.MULTILINE,
)
_MARKER_LINE = re.compile(r"(?:Ref:|<!--) tallydesk-[0-9a-f]{16}(?: -->)?")
_MAX_QUOTE_CHARS = 600
_MAX_ANSWER_CHARS = 9000  # With its sources and escapes, a comment must fit in 64 KiB.


def may_be_public(desk: Desk, owed: Owed) -> bool:
    """Only a finished ticket's verified answer, in a category that the desk has opted in to."""
    verdict = owed.verdict
    if owed.cause or not verdict or len(verdict.resolved_answer) > _MAX_ANSWER_CHARS:
        return False
    trusted = verdict.verified or (desk.public_edits and verdict.reviewed_by is not None)
    chosen = {name.casefold() for name in desk.public}
    return trusted and not chosen.isdisjoint(("*", (owed.category or "").casefold()))


def compose(desk: Desk, owed: Owed, *, public: bool = False, withheld: str = "") -> Letter:
    """`withheld` says why a reply that could have been public is not."""
    verdict = owed.verdict
    answer = _without_source_lines(verdict) if verdict else ""
    if answer == REFUSAL or owed.cause == Cause.REJECTED:
        answer = ""
    sources = verdict.sources if verdict and owed.cause != Cause.REJECTED else ()
    names = [owed.category, "needs-human" if owed.cause else None] if desk.tag else []
    return Letter(
        key=owed.id,
        kind="reply" if public else "note" if owed.cause or not answer else "draft",
        heading="" if public else _cut(_heading(owed, answer, withheld), 2000),
        answer=_cut(answer, _MAX_ANSWER_CHARS),
        sources=tuple(
            Citation(title=_cut(s.title, 200), url=s.url, quote=_cut(s.quote, _MAX_QUOTE_CHARS))
            for s in sources
        ),
        tags=tuple(_tag(desk.tag_prefix + name) for name in names if name),
        ticket_id=owed.ticket_id,
        revision=owed.revision,
        category=owed.category,
        cause=owed.cause,
        verified=bool(verdict and verdict.verified),
    )


def marker(key: str) -> str:
    return f"tallydesk-{key}"


def ends_with_marker(text: str) -> bool:
    return without_marker(text) != text


def without_marker(text: str) -> str:
    head, _, last = text.rstrip().rpartition("\n")
    return head if _MARKER_LINE.fullmatch(last) else text


def is_posted(thread: Thread, key: str) -> bool:
    return any(marker(key) in post.text for post in thread.posts)


def for_customer(letter: Letter) -> str:
    """The answer and its sources. The path of a page that was indexed from disk is left out."""
    lines = [
        f"- {source.title}: {source.url}" if _on_the_web(source.url) else f"- {source.title}"
        for source in letter.sources
    ]
    listed = "\n".join(["Sources:", *dict.fromkeys(lines)]) if lines else ""
    return _joined(letter.answer, listed)


def as_text(letter: Letter) -> str:
    """Without the marker."""
    if letter.public:
        return for_customer(letter)
    sources = [
        f'- {source.title}: {source.url}\n  "{" ".join(source.quote.split())}"'
        for source in letter.sources
    ]
    listed = "\n".join(["Sources:", *sources]) if sources else ""
    return _joined(letter.heading, letter.answer, listed)


def as_marked_text(letter: Letter) -> str:
    return _TEMPLATE.sub("{ ", _joined(as_text(letter), f"Ref: {marker(letter.key)}"))


def as_html(letter: Letter) -> str:
    paragraphs = html.escape(as_marked_text(letter)).split("\n\n")
    return "".join("<p>" + paragraph.replace("\n", "<br>") + "</p>" for paragraph in paragraphs)


def escape_markdown(text: str, *, forge: bool = False) -> str:
    def escaped(match: re.Match[str]) -> str:
        if match.lastgroup == "url":
            return f"<{match[0]}>"
        if match.lastgroup == "reference":
            return f"`{match[0]}`"
        return f"{match[0][:-1]}\\{match[0][-1]}"

    return (_FORGE if forge else _CHAT).sub(escaped, text)


def _without_source_lines(verdict: Verdict) -> str:
    """A letter lists the sources itself, and keeps a path on our disk from a customer."""
    text = verdict.resolved_answer
    for source in verdict.sources:
        text = re.sub(rf"\s*{re.escape(source.line)}", "", text)
    return text


def _heading(owed: Owed, answer: str, withheld: str) -> str:
    verdict = owed.verdict
    checked = "verified" if verdict and verdict.verified else "not verified"
    if owed.cause == Cause.APPROVAL:
        return f"Tallydesk: this draft ({checked}) awaits approval. Do not send it yet."
    if owed.cause:
        reason = (owed.reason or owed.cause).rstrip(".")
        draft = f" Below is a draft ({checked})." if answer else ""
        return f"Tallydesk: this ticket needs a person. {reason}.{draft}"
    if not answer:
        return "Tallydesk: there is nothing to answer here."
    approved = f", approved by {verdict.reviewed_by}" if verdict and verdict.reviewed_by else ""
    why = f" It was not sent: {withheld}." if withheld else ""
    return f"Tallydesk: a draft reply ({checked}{approved}).{why}"


def _tag(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name.lower())[:32]  # Freshdesk takes no longer ones.


def _on_the_web(url: str) -> bool:
    return url.startswith(("https://", "http://"))


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]} [cut]"


def _joined(*parts: str) -> str:
    return clean("\n\n".join(part for part in parts if part))
