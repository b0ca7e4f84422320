"""The account, the doubt and the rival, on the page and through its API."""

from confidences import ALL_ORDERS, MARKUP, RIVAL, rate_by_first_word
from playwright.sync_api import expect


def test_a_doubtful_answer_says_so_and_its_rival_is_one_click_away(serve, visit, shop, monkeypatch):
    rate_by_first_word(monkeypatch)
    site = serve(shop, ALL_ORDERS)
    page = visit(site)
    expect(page.locator("#examples button")).to_have_count(3)
    turn = page.locator(".turn").last

    for word, mark in (("sure", " ✓ Probably right"), ("unrated", "")):
        page.get_by_label("Your question").fill(f"{word} count of orders")
        page.keyboard.press("Enter")
        expect(turn.locator(".account")).to_have_text(f"The number of orders.{mark}")
    expect(page.locator(".doubt")).to_have_count(0)

    page.keyboard.type("doubtful count of whopper orders\n")
    expect(turn.locator(".doubt")).to_contain_text("not sure of this answer: about 41% likely")
    expect(turn.locator(".doubt")).to_contain_text(MARKUP)
    expect(page.locator("#spoken")).to_contain_text("not sure")
    turn.get_by_role("button", name="Use this reading").click()
    expect(turn.locator(".single b")).to_have_text("7")
    expect(turn.locator(".account")).to_contain_text("where the id is less than 8.")
    expect(page.locator(".doubt")).to_have_count(0)

    (kept,) = site.read("conversations")
    assert site.read("conversation", name=kept["name"])[-1]["sql"] == RIVAL.sql
    assert site.read("hints") == []
