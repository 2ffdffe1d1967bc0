import random
import string
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.core.redaction import HIDDEN, clean_url, holds_secret, redact

BASE62 = string.ascii_letters + string.digits


def made_up(length, alphabet=BASE62, seed=1):
    return "".join(random.Random(seed).choices(alphabet, k=length))


TOKEN = made_up(32)
HEX = made_up(32, "0123456789abcdef")
COMMIT = made_up(40, "0123456789abcdef")
UUID = "3f2a9b1c-77de-4c01-9a5e-0b6d1e2f8c44"


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/list?page=2&sort=price_desc#results",
        "https://example.com/search?q=how+to+reset+a+password&hl=en-GB",
        "https://example.com/search?q=caf%C3%A9%20cr%C3%A8me%20br%C3%BBl%C3%A9e%20recipe",
        "https://video.example/watch?v=aB3x_9QzK1w&t=42s",
        "https://example.com/2024/01/15/ten-things-about-http2-and-ipv6-3f2a9b1c0d4e",
        "https://example.com/how-to-reset-your-router/step-2b",
        f"https://code.example/ann/auth/commit/{COMMIT}#diff-{HEX}",
        f"https://code.example/tree/?id={COMMIT}",
        f"https://notes.example/Plans-{HEX}",
        f"https://shop.example/orders/{UUID}?item_id={UUID}",
        "https://docs.example/API/Document/getElementsByTagNameNS#XMLHttpRequestEventTarget",
        "https://docs.example/WebGL2RenderingContext/texSubImage3D",
        "https://wiki.example/wiki/Rechtsschutzversicherungsgesellschaften_(Begriff)",
        "https://wiki.example/wiki/%E6%9D%B1%E4%BA%AC%E9%83%BD%E3%81%AE%E6%AD%B4%E5%8F%B2",
        "https://example.com/?code=US&key=name&since=1700000000000000000",
        "https://example.com/login?next=%2Fdocs%3Fpage%3D2",
        "https://example.com/#/inbox?page=2",
        "https://example.com/img/IMG_20240115_093012_1920x1080.jpg",
        "https://video.example/shorts/aB3x_9QzK1w-Best-Pancakes-Ever",
        "https://shop.example/Sony-WH-1000XM5-Canceling-Headphones-Hands-Free/dp/B09XS7JWHH/ref=sr_1_3",
        f"file:///tmp/{TOKEN}/notes.md",
        "http://[::1]:8080/",
        "",
    ],
)
def test_an_ordinary_address_is_untouched(url):
    assert clean_url(url) == redact(url) == url
    assert not holds_secret(url)


@pytest.mark.parametrize(
    ("url", "cleaned"),
    [
        ("/?access_token=abc&page=2", "/?access_token=[hidden]&page=2"),
        (f"/?zz={TOKEN}&page=2", "/?zz=[hidden]&page=2"),
        (f"/?zz={HEX}", "/?zz=[hidden]"),
        (f"/?zz={UUID}", "/?zz=[hidden]"),
        (f"/?sessionId={HEX}", "/?sessionId=[hidden]"),
        (f"/?{TOKEN}", "/?[hidden]"),
        ("/?code=493817", "/?code=[hidden]"),
        ("/#access_token=abc&expires_in=60", "/#access_token=[hidden]&expires_in=60"),
        (f"/file#{TOKEN}", "/file#[hidden]"),
        (f"/#/welcome?t={TOKEN}", "/#/welcome?t=[hidden]"),
        (f"/a.pdf?X-Amz-Credential=ann&X-Amz-Signature={HEX}", "/a.pdf?[hidden]"),
        (f"/d/{TOKEN}/edit", "/d/[hidden]/edit"),
        (f"/password-reset/{HEX}", "/password-reset/[hidden]"),
        (f"/invite/{UUID}", "/invite/[hidden]"),
        (f"/cart;jsessionid={HEX}", "/cart;jsessionid=[hidden]"),
        ("/?next=https://ann:pw@b.example/?token=abc", "/?next=https://b.example/?token=[hidden]"),
        ("/?next=%2Fcb%3Ftoken%3Dabc", "/?next=%2Fcb%3Ftoken%3D[hidden]"),
        (
            "/?u=" + quote(quote("https://b.example/?token=abc", ""), ""),
            "/?u=https%3A%2F%2Fb.example%2F%3Ftoken%3D[hidden]",
        ),
    ],
)
def test_secrets_in_an_address_are_hidden(url, cleaned):
    url, cleaned = "https://example.com" + url, "https://example.com" + cleaned
    assert clean_url(url) == clean_url(cleaned) == cleaned
    assert redact(f"See [this]({url}), or {url}.") == f"See [this]({cleaned}), or {cleaned}."
    assert holds_secret(url) and holds_secret(cleaned)


def test_a_login_is_dropped():
    assert clean_url("https://ann:p@ss@example.com/a") == "https://example.com/a"
    assert redact("Use postgres://ann:s(3)cret@db/shop") == "Use postgres://db/shop"


def test_an_address_needs_no_scheme():
    assert redact("Open example.com/cb?token=abc now") == "Open example.com/cb?token=[hidden] now"


@pytest.mark.parametrize("alphabet", [BASE62, BASE62 + "-_", string.ascii_lowercase + string.digits])
def test_nearly_every_random_token_is_found_by_its_shape_alone(alphabet):
    tokens = [made_up(32, alphabet, seed) for seed in range(500)]
    assert sum(token in clean_url(f"https://example.com/?zz={token}") for token in tokens) <= 5


@pytest.mark.parametrize(
    "key",
    [
        *(
            prefix + made_up(48, BASE62 + "-_")
            for prefix in ("sk-", "sk-ant-api03-", "sk-svcacct-", "sk-proj-", "AQ.", "AIza", "newco_live_")
        ),
        "sk-or-v1-" + HEX * 2,
        "ghp_" + made_up(36),
        "hf_" + made_up(34, string.ascii_letters),
        f"eyJ{made_up(20)}.eyJ{made_up(40)}.{TOKEN}",
    ],
)
def test_keys_are_known_by_their_shape(key):
    assert redact(f"Is {key} right? Or `{key}`.") == "Is [hidden] right? Or `[hidden]`."


@pytest.mark.parametrize("label", ["SERVICE_API_KEY=", '"password": "', "Authorization: Bearer "])
def test_a_random_value_is_a_key_if_its_label_says_so(label):
    assert redact(f"{label}{HEX} and more") == f"{label}{HIDDEN} and more"


@pytest.mark.parametrize(
    "text",
    [
        f"commit {COMMIT}, build-{COMMIT}, sha256:{HEX * 2}, main.{HEX}.js, request-{UUID}",
        f'integrity="sha384-{made_up(64)}"',
        "sk-learn-compatible-estimators-and-pipelines, test_that_utf8_and_base64_round_trip_in_v2",
        "self.getElementsByTagNameNS2D(api_key=settings.openai_api_key, token=read_token_from_environment())",
        "api_getAllCustomerOrdersByRegion, os.supports_follow_symlinks, cp311-manylinux_2_28_x86_64",
        'get(f"https://example.com/?key={KEY}&token=$TOKEN&api_key=YOUR_API_KEY")',
        "git clone ssh://git@code.example/ann/shop.git",
    ],
)
def test_hashes_code_and_words_stay(text):
    assert redact(text) == text


@given(
    st.lists(st.sampled_from([*"/?#&=;%@:[]( ", "https://", "a.example", "token", "sig", "%2F", TOKEN])).map("".join)
)
def test_any_text_is_taken(text):
    assert f"token={TOKEN}" not in redact(text).replace("%2F", "")
    assert isinstance(clean_url(text), str)


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "aB3", "://", "/?a=", "(", "eyJ-", "key=", "%25", "sk-", "a.bc/"])
def test_long_input_does_not_stall(unit):
    """At this size, quadratic work would outlast the suite's time limit."""
    text = unit * (200_000 // len(unit))
    assert redact(f"{text} https://example.com/{text} end").endswith(" end")
