"""Conditions on a date."""

from calendar import month_name

from sqlparley.training.data.generation import lexicon
from sqlparley.training.data.generation.query import Filter
from sqlparley.training.data.generation.scene import Scene, Spot

FROM_TODAY = 0.08


def period(scene: Scene, spot: Spot | None = None) -> Filter:
    spot = spot or scene.pick(scene.dates())
    is_relative = scene.chance(FROM_TODAY) and not lexicon.BIRTH.search(spot.field.words)
    sql, phrase, alone = (_from_today if is_relative else _on_the_calendar)(scene, spot)
    event = lexicon.event_of(spot.field.words)
    if event and (len(scene.dates()) > 1 or scene.subject.is_person):
        phrase = f"who joined {phrase}" if event == "joined" else f"{event} {phrase}"
    elif len(scene.dates()) > 1:
        phrase = f"with {scene.name(spot)} {phrase}"
    adjective = alone if phrase == f"in {alone}" else ""
    return Filter(sql, "period", phrase, spot, alone, adjective, may_find_nothing=is_relative)


def years(spot: Spot) -> list[int]:
    return sorted({int(str(day)[:4]) for day in spot.field.sample.values[:500] if _is_day(day)})


def _is_day(value: object) -> bool:
    return str(value)[:4].isdigit()


def _on_the_calendar(scene: Scene, spot: Spot) -> tuple[str, str, str]:
    date, year, number = spot.field.sql, scene.pick(years(spot)), scene.random.randint(1, 12)
    in_year, in_month = f"strftime('%Y', {date})", f"strftime('%Y-%m', {date})"
    month = month_name[number] if scene.chance(0.6) else month_name[number][:3].lower()
    quarter, half, end = (number + 2) // 3, (number + 5) // 6, year + scene.random.randint(1, 2)

    def during(sql: str, name: str) -> tuple[str, str, str]:
        return sql, f"{scene.pick(('in', 'in', 'in', 'for', 'during'))} {name}", name

    def months(first: int, last: int, name: str) -> tuple[str, str, str]:
        return during(f"{in_month} between '{year}-{first:02}' and '{year}-{last:02}'", name)

    def bound(sql: str, *phrases: str) -> tuple[str, str, str]:
        return sql, (phrase := scene.say(*phrases)), phrase

    half_name = scene.say(f"H{half} {year}", f"the {('first', 'second')[half - 1]} half of {year}")
    span = f"{in_year} between '{year}' and '{end}'"
    return scene.weighted(
        {
            during(f"{in_year} = '{year}'", str(year)): 14,
            during(f"{in_month} = '{year}-{number:02}'", f"{month} {year}"): 3,
            months(3 * quarter - 2, 3 * quarter, f"{scene.say('Q', 'q')}{quarter} {year}"): 2,
            months(6 * half - 5, 6 * half, half_name): 0.7,
            during(f"{in_year} in ('{year}', '{end}')", f"{year} and {end}"): 0.7,
            bound(f"{date} >= '{year}-01-01'", f"since {year}", f"from {year} onwards"): 1.5,
            bound(f"{date} >= '{year}-{number:02}-01'", f"since {month} {year}"): 0.5,
            bound(f"{date} >= '{year + 1}-01-01'", f"after {year}"): 0.7,
            bound(f"{date} < '{year}-01-01'", f"before {year}"): 1,
            bound(span, f"from {year} to {end}", f"between {year} and {end}"): 1,
        }
    )


def _from_today(scene: Scene, spot: Spot) -> tuple[str, str, str]:
    date, span = spot.field.sql, scene.say("7 days", "30 days", "90 days", "6 months", "12 months")
    last_month = "strftime('%Y-%m', 'now', 'start of month', '-1 month')"
    sql, phrase = scene.pick(
        (
            (f"{date} >= date('now', '-{span}')", f"in the {scene.say('last', 'past')} {span}"),
            (f"strftime('%Y', {date}) = strftime('%Y', 'now')", "this year"),
            (f"strftime('%Y', {date}) = strftime('%Y', 'now', '-1 year')", "last year"),
            (f"strftime('%Y-%m', {date}) = {last_month}", "last month"),
        )
    )
    return sql, phrase, phrase
