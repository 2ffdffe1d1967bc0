from aioverlay.core.page import Page
from aioverlay.sources.browser.pacing import Pacer


def given(texts):
    """The texts that are passed on, of those that a page has four times a second."""
    pacer, passed = Pacer(), []
    for tick, text in enumerate(texts):
        pacer.see(Page("https://a.test/", "A", text), tick / 4)
        if pacer.due(tick / 4):
            passed.append(pacer.give(tick / 4).text)
    return passed


def test_a_clock_is_passed_on_about_once_a_minute():
    assert len(given(f"Story\n{n // 60}:{n % 60:02}" for n in range(4 * 180))) <= 6


def test_news_beside_a_clock_is_passed_on_at_once():
    assert given([*(f"Price 0\nTime {n}" for n in range(40)), "Price 42\nTime 40"])[-1] == "Price 42\nTime 40"


def test_a_counter_is_passed_on_when_it_stops():
    assert given(f"Total {min(n, 30)}" for n in range(50))[-1] == "Total 30"
