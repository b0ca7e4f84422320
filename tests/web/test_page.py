"""The page, in Chromium."""

import re
from urllib.parse import unquote

from playwright.sync_api import expect

from sqlparley.web.drawing import TEXT_COLOUR

BY_COUNTRY = "select country, count(*) as n from customers group by country order by n desc"
ORDERS = "select count(*) from orders"
HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>![x](x.png)"


def ask(page, question):
    box = page.get_by_label("Your question")
    expect(page.locator("#chat-list li").first).to_be_attached()
    box.fill(question)
    box.press("Enter")
    return page.locator(".turn").last


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def ink(theme):
    return re.compile(TEXT_COLOUR[theme].replace("#", "%23"))


def tab_to(page, name):
    for _ in range(40):
        page.keyboard.press("Shift+Tab")
        if page.evaluate("document.activeElement.textContent") == name:
            return
    raise AssertionError(f"Tab never reaches {name}")


def test_an_answer_has_its_table_chart_trace_and_csv_and_survives_a_reload(serve, visit, shop):
    site = serve(shop, BY_COUNTRY)
    page = visit(site)
    turn = ask(page, "customers by country")
    rows = site.call("run", sql=BY_COUNTRY)["answer"]["rows"]
    expect(turn.locator("td")).to_have_text([str(value) for row in rows for value in row])
    chart = turn.get_by_alt_text("A bar chart of n by country")
    expect(chart).to_have_attribute("src", ink("light"))
    page.emulate_media(color_scheme="dark")
    expect(chart).to_have_attribute("src", ink("dark"))
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 26)")
    press(page, "Light mode")
    expect(chart).to_have_attribute("src", ink("light"))

    press(turn, "country")
    expect(turn.locator("td").first).to_have_text("Brazil")
    turn.get_by_text("How this was found").click()
    expect(turn.get_by_text("generate", exact=True)).to_be_visible()
    with page.expect_download() as download:
        press(turn, "Download CSV")
    assert download.value.path().read_text().splitlines() == [
        "country,n",
        *(f"{c},{n}" for c, n in rows),
    ]

    page.reload()
    expect(turn.locator("tbody tr")).to_have_count(len(rows))
    press(page, "New conversation")
    expect(page.locator(".turn")).to_have_count(0)
    page.get_by_role("button", name=re.compile("^customers by country")).click()
    press(turn, "Accept")
    expect(turn.get_by_text("✓ Accepted")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete customers by country")
    expect(page.get_by_text("Your conversations are kept here.")).to_be_visible()


def test_an_answer_is_edited_rerun_and_corrected_by_keyboard_alone(serve, visit, shop):
    site = serve(shop, ORDERS)
    page = visit(site)
    keys, value = page.keyboard, page.locator(".single b").last
    expect(page.locator("#examples button")).to_have_count(3)
    keys.type("how many whopper orders are there?\n")
    expect(value).to_have_text("1500")

    def edit():
        tab_to(page, "Edit and rerun")
        keys.press("Enter")
        keys.press("Control+End")
        keys.type(" where id < 8")
        keys.press("Control+Enter")
        expect(value).to_have_text("7")

    edit()
    keys.press("Escape")
    expect(value).to_have_text("1500")
    keys.press("/")
    edit()
    for key in ("Tab", "Tab", "Enter"):
        keys.press(key)
    expect(page.get_by_text("✓ Accepted")).to_be_visible()

    for key in ("/", "ArrowUp", "Enter"):
        keys.press(key)
    expect(page.locator(".single b")).to_have_text(["7", "7"])
    expect(page.locator(".turn").last.locator(".used")).to_contain_text("whopper")
    tab_to(page, "Chats")
    keys.press("ArrowLeft")
    expect(page.locator(".hint").first).to_contain_text("whopper")


def test_hints_are_taught_contradicted_forgotten_and_rolled_back(serve, visit, shop):
    page = visit(serve(shop))
    expect(page.locator("#examples button")).to_have_count(3)
    page.get_by_role("tab", name="Hints").click()
    page.get_by_text("Teach a term", exact=True).click()
    for count, limit in enumerate((300, 500), 1):
        page.get_by_label("Term", exact=True).fill("big order")
        page.get_by_label("What it means").fill(HOSTILE + str(limit))
        page.get_by_label("In SQL").fill(f"orders.total > {limit}")
        press(page, "Teach")
        expect(page.locator(".strategy")).to_have_count(count)
    expect(page.locator("#hint-news .warn")).to_contain_text("300")
    expect(page.locator(".strategy").first).to_contain_text(HOSTILE + "500")
    expect(page.locator(".strategy").first).to_contain_text("harmed 0")
    press(page, "Forget")
    expect(page.locator(".hint")).to_have_count(0)
    page.get_by_text("History", exact=True).click()
    press(page.locator("#history li", has_text="v1 "), "Roll back to this")
    expect(page.locator(".strategy")).to_have_text([re.compile("> 300")])


def test_phases_show_and_waiting_ends_on_escape_busy_or_failure(serve, visit, shop, held):
    site = serve(shop, held, "select zorble(name) from customers", places=1)
    page = visit(site)
    turn = ask(page, "how many customers?")
    expect(turn.locator(".phases li").last).to_have_text("Writing the query")
    page.keyboard.press("Escape")
    expect(turn).to_contain_text("Stopped.")
    expect(page.get_by_label("Your question")).to_have_value("how many customers?")
    expect(ask(page, "anyone there?").get_by_role("alert")).to_contain_text("busy")
    held.released.set()
    while site.post("ask", json={"question": "free yet?"}).status_code == 503:
        pass
    turn = ask(page, "zorble the customers")
    expect(turn.get_by_role("alert")).to_contain_text("no such function")
    expect(turn.locator("pre").first).to_contain_text("zorble", ignore_case=True)
    expect(page.locator("#send")).to_have_text("Ask")


def test_awkward_values_stay_exact_and_inert(serve, visit, make_db):
    path = make_db(
        f"""create table "{HOSTILE}" ("{HOSTILE} " text, n); insert into "{HOSTILE}" values ('{HOSTILE}', 1), ('b' || char(27, 8238), 2)"""
    )
    page = visit(serve(path, f'select * from "{HOSTILE}"'))
    turn = ask(page, HOSTILE)
    expect(turn.locator("th, td")).to_have_text(
        [HOSTILE, "n", HOSTILE, "1", "b\\u001b\\u202e", "2"]
    )
    assert "&lt;img" in unquote(turn.locator("figure img").get_attribute("src"))
    expect(ask(page, f'/sql select "{HOSTILE}!"').get_by_role("alert")).to_contain_text(HOSTILE)
    page.get_by_role("tab", name="Schema").click()
    expect(page.locator("#table-list summary")).to_contain_text(HOSTILE)
    expect(page.locator("body script, img[src=x], img[src='x.png']")).to_have_count(0)

    turn = ask(
        page,
        "/sql select 1234567890123456789 as id, 9007199254740991 as id, 0 as id_2, null, '', 9e999",
    )
    expect(turn.locator("td")).to_have_text(
        ["1234567890123456789", "9007199254740991", "0", "NULL", "", "Infinity"]
    )
    turn = ask(
        page, "/sql with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"
    )
    expect(turn.locator(".notice.warn")).to_contain_text("1,000")
    while turn.locator("td").count() < 1000:
        turn.locator("td").last.scroll_into_view_if_needed()
    expect(turn.locator("td").last).to_have_text("1000")


def test_a_phone_signs_in_and_nothing_spills_over(serve, visit, shop):
    site = serve(shop, BY_COUNTRY, users=["a"])
    page = visit(site, viewport={"width": 360, "height": 640}, is_mobile=True, has_touch=True)
    page.get_by_label("token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_text("That token was not accepted.")).to_be_visible()
    page.get_by_label("token").fill(site.token("a"))
    press(page, "Sign in")
    expect(page.locator("#database")).to_have_text("shop.db · a")

    expect(ask(page, "customers by country").locator("figure img")).to_be_visible()
    expect(
        ask(page, "/sql select * from customers, orders limit 5").locator("table")
    ).to_be_visible()
    for selector in ("html", "#scroller"):
        assert page.locator(selector).evaluate("element => element.scrollWidth") == 360
    press(page, "Menu")
    page.get_by_role("tab", name="Schema").click()
    page.get_by_label("Find a table or column").fill("joined")
    press(page, "joined_on")
    expect(page.get_by_label("Your question")).to_have_value("joined_on ")
    expect(page.get_by_label("Your question")).to_be_focused()

    press(page, "Sign out")
    expect(page.get_by_label("token")).to_be_visible()
    expect(page.locator(".turn")).to_have_count(0)
