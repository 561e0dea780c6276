import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tallydesk.api.webhooks import MAX_RECORD_BYTES
from tallydesk_schemas.tickets import MAX_TICKET_BYTES
from tests.support.desks.rig import Rig, only
from tests.support.desks.vendors import SIMULATED
from tests.support.desks.web import Answer

pytest_plugins = ["tests.support.desks.rig"]

FIELDS = "id body messages ticket ticket_id article detail event type issue action text author"
JSON = st.recursive(
    st.sampled_from([None, True, 1, 10**30, 1.5, "", "1", "../2", "\0\ud83d", "opened"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4)
    ),
    max_leaves=6,
)


@only("zammad")
def test_an_unknown_desk_and_one_without_a_secret_take_nothing(rig):
    rig.desk.open("Refund", "How?")
    unknown = rig.client.post("/v1/desks/other/webhook", content=b"{}")
    assert (unknown.status_code, "support" in unknown.text) == (404, False)
    rig.configure(webhook_secret_env=None)
    assert rig.post(*rig.desk.webhook()).status_code == 401
    rig.configure(webhook_secret_env="DESK_UNSET")
    unset = rig.post(*rig.desk.webhook())
    assert (unset.status_code, "DESK_UNSET" in unset.text) == (503, False)
    assert rig.tickets() == rig.desk.requests == []


@only("zammad")
def test_a_webhook_is_not_acknowledged_while_its_desk_cannot_be_read(rig):
    rig.desk.open("Refund", "How?")
    rig.desk.script = lambda request: Answer(status=500)
    refused = rig.post(*rig.desk.webhook())
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "10")
    rig.desk.script = lambda request: None
    assert len(rig.hear()) == 1


@only("generic")
def test_a_body_or_a_ticket_past_its_limit_is_refused(rig):
    assert rig.post({}, b" " * (MAX_RECORD_BYTES + 1)).status_code == 413
    rig.desk.open("Refund", "a" * (MAX_TICKET_BYTES + 1))
    assert rig.post(*rig.desk.webhook()).status_code == 413
    assert rig.tickets() == []


@only("generic")
def test_a_nul_and_a_lone_surrogate_are_dropped_on_both_databases(db, desk):
    rig = Rig(db, desk)
    rig.configure(read_url=None)
    odd = "a\0b\ud83dc"
    messages = [{"author": "agent", "text": odd}, {"author": "customer", "text": odd}]
    body = json.dumps({"id": odd, "subject": odd, "requester": odd, "messages": messages}).encode()
    assert rig.post(desk.sign(body), body).status_code == 202
    assert [(t.external_id, t.subject, t.body) for t in rig.tickets()] == [("abc",) * 3]


@pytest.mark.heavy
@only(*SIMULATED)
@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(body=JSON.map(lambda value: json.dumps(value).encode()) | st.binary(max_size=8))
def test_a_signed_body_of_any_shape_is_taken_or_refused(rig, body):
    if rig.desk.kind == "generic":
        rig.configure(read_url=None)
    assert rig.post(rig.desk.sign(body), body).status_code in (200, 202, 422)
    assert not any(".." in request.target for request in rig.desk.requests)
