"""Numbers as people write them, as SQL that gives a plain number or NULL."""

import re

from sqlparley.database.files.staging import EXACT, literal, matches, rewritten

CURRENCIES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|RUB"
CURRENCY = rf"(?:US|CA|AU|NZ|HK|R|C|A)?\$|[€£¥￥₹₩₽₺₪₫฿]|{CURRENCIES}"
MEASURE = "kg|mg|g|lbs?|oz|km|cm|mm|m|m²|ft|ml|l|kWh|°C|°F|ms|min|h|pcs|kr|zł|Kč"
# A measure needs its space: "5g" and "3m" are as often names.
UNIT = rf"{CURRENCY}|%|[元円]|\s(?:{MEASURE})$"
LOOKS_LIKE = re.compile(
    rf"(?:[-+\u2212\u2013(\s{EXACT}]|{CURRENCY})*[.,]?\d[\d.,'\u2019\s]*(?:[eE][-+]?\d+)?"
    rf"(?:[-)\s]|{UNIT})*"
)

INTEGER = r"0|-?[1-9]\d*"
CODE = r"0\d+|\+\d[\d ]{7,}|-?\d{19,}|(?:[12]\d\d\.){3}[12]\d\d"
"""Digits that are no quantity: leading zeros, a phone number, a very long id, an IP address."""

ODD_SIGNS = "".join(map(chr, range(0xFF10, 0xFF1A))) + "\uff0e\uff0c\uff0d\u2212\u2013\u2019"
PLAIN_SIGNS = "0123456789.,---'"
ODD_SPACES = "\xa0\u202f\u2009"


def plain(value: str, decimal: str) -> str:
    """SQL for the text that a cast understands, where `decimal` is "point" or "comma"."""
    mark, group = (r"\.", ",") if decimal == "point" else (",", r"\.")
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:[ ']\d{{3}})+)"
    if decimal == "point":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    number = rf"^[-+]?(?:(?:0|[1-9]\d*|{grouped})(?:{mark}\d+)?|{mark}\d+)(?:[eE][-+]?\d{{1,3}})?$"
    bare = rewritten(
        _usual_signs(value),
        (rf"\s*(?:{UNIT})\s*", ""),
        (r"^\((.*)\)$", r"-\1"),
        (r"^(.*\d)-$", r"-\1"),
        (r"^- ", "-"),
    )
    digits = rewritten(f"regexp_extract({bare}, {literal(number)})", (f"{group}|[ ']", ""))
    usual = rf"-?(?:0|[1-9]\d{{0,17}})(?:{mark}\d+)?"
    return (
        f"case when {matches(value, usual)} then replace({value}, ',', '.') "
        f"when starts_with({value}, '{EXACT}') then {value}[2:] "
        f"when {matches(value, '(?i)[-+]?inf(inity)?')} then {value} "
        f"when not {matches(value, CODE)} then nullif(replace({digits}, ',', '.'), '') end"
    )


def unit(value: str) -> str:
    found = f"trim(regexp_extract({_usual_signs(value)}, {literal(UNIT)}))"
    return f"case when {matches(value, '[-0-9.,]*')} then '' else {found} end"


def _usual_signs(value: str) -> str:
    odd, usual = ODD_SIGNS + ODD_SPACES, PLAIN_SIGNS + " " * len(ODD_SPACES)
    return f"translate({value}, {literal(odd)}, {literal(usual)})"
