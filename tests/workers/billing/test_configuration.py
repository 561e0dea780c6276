import pytest

from tallydesk_schemas.errors import InputError, SetupError
from tallydesk_workers.billing.configuration import check_settings, policies

FILE = """
[default]
limit = { USD = 100 }
window_days = 14
lookup = { url = "http://127.0.0.1:1/orders/{reference}", token_env = "SHOP_TOKEN" }

[tenants.acme]
limit = { EUR = 49.99 }
lookup = { url = "http://127.0.0.1:2/orders?id={reference}" }
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("TALLYDESK_BILLING_FILE", str(tmp_path / "billing.toml"))
    monkeypatch.setenv("SHOP_TOKEN", "t0ken")
    yield tmp_path / "billing.toml"
    policies.cache_clear()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_tenant_inherits_what_it_does_not_set_but_never_a_token(file, encoding):
    file.write_text(FILE, encoding=encoding, newline="\r\n")
    check_settings()

    acme = policies().of("acme")
    assert (str(acme.limit["EUR"]), acme.window_days, acme.lookup.token_env) == ("49.99", 14, None)
    assert policies().of("other").limit == {"USD": 100}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[default]\nlimits = 5", "default.limits: Extra inputs"),
        ("[default]\nlimit = { USD = -1 }", "default.limit.USD"),
        ("[default.lookup]\nurl = 'http://{reference}.localhost/'", "in its path or query"),
        ("[default.lookup]\nurl = 'file:///{reference}'", "begins with https://"),
        ("[default", "not valid TOML"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(file, text, cause):
    if text:
        file.write_text(text)

    with pytest.raises(InputError, match=rf"^.*billing\.toml.*{cause}.*$"):
        check_settings()


def test_a_missing_token_is_named(file, monkeypatch):
    file.write_text(FILE)
    monkeypatch.delenv("SHOP_TOKEN")

    with pytest.raises(SetupError, match="SHOP_TOKEN is not set"):
        check_settings()


def test_a_misspelt_approval_category_is_refused_as_it_would_pause_nothing(monkeypatch):
    monkeypatch.setenv("TALLYDESK_APPROVAL_CATEGORIES", "Billing, biling")

    with pytest.raises(InputError, match="'biling', which is no category"):
        check_settings()
