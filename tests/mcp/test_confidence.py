"""The account, the doubt and the rival, as an assistant gets them."""

from confidences import ALL_ORDERS, rate_by_first_word

import sqlparley


def test_doubt_is_the_first_warning_and_the_rival_can_be_run(assist, shop, monkeypatch):
    rate_by_first_word(monkeypatch)
    assistant = assist(shop, model=sqlparley.ScriptedModel(lambda _: ALL_ORDERS))
    sure = assistant.call("ask", question="sure count of orders")
    assert (sure["confident"], sure["warnings"], sure["rival"]) == (True, [], None)

    reply = assistant.call("ask", question="doubtful count of orders")
    assert (reply["account"], reply["confidence"]) == ("The number of orders.", 0.41)
    assert reply["warnings"][0] == "Not sure of this answer: about 41% likely to be right."
    rows = assistant.call("run", sql=reply["rival"]["sql"])
    assert rows["rows"] == [[7]]
    assert rows["account"] == "The number of orders, where the id is less than 8."
