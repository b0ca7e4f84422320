"""From staged text to a typed table. What the file leaves open is settled here, or refused."""

import re

from sqlparley.database.files import dates, numbers
from sqlparley.database.files.readings import ONLY, Column, examine
from sqlparley.database.files.staging import CELLS, EXACT, Staged, identifier, literal, matches
from sqlparley.text import clip, counted, one_line

OPTION_OF_KIND = {"number": "decimal", "date": "dates"}
MEANINGS = {
    "point": "a point as the decimal mark",
    "comma": "a comma as the decimal mark",
    "dmy": "the day first",
    "mdy": "the month first",
}


def convert(staged: Staged, table: str) -> None:
    columns = [Column(staged, cell, name) for cell, name in _names(staged).items()]
    _check_text_option(staged, {column.name.lower() for column in columns})
    for column in columns:
        examine(column)
    selected = [f"{_value(column, columns)} as {identifier(column.name)}" for column in columns]
    staged.connection.execute(
        f"create table {identifier(table)} as select {', '.join(selected)} from {CELLS}"
    )
    for column in columns:
        if column.unit:
            name = f"{identifier(table)}.{identifier(column.name)}"
            staged.connection.execute(f"comment on column {name} is {literal('in ' + column.unit)}")


def unique(name: str, taken: set[str]) -> str:
    """`name`, or `name_2` and so on. `taken` is in lower case, and gains the result."""
    result, count = name, 1
    while result.lower() in taken:
        count += 1
        result = f"{name}_{count}"
    taken.add(result.lower())
    return result


def _names(staged: Staged) -> dict[str, str]:
    """A name of its own for each column, but for those with neither header nor values."""
    headers = {
        cell: one_line(re.sub(f"[\0{EXACT}]", "", name)) for cell, name in staged.names.items()
    }
    taken, seen, names, made_up = {name.lower() for name in headers.values()}, set(), {}, []
    for position, (cell, header) in enumerate(headers.items(), 1):
        if header and header.lower() not in seen:
            seen.add(header.lower())
            names[cell] = header
        elif header or staged.first("1", f"{cell} <> ''"):
            names[cell] = unique(header or f"column_{position}", taken)
            made_up.append(names[cell])
    if made_up and seen:
        staged.source.note(f"Blank or repeated headers are named {clip(', '.join(made_up), 200)}.")
    if not names:
        raise staged.source.error("It holds no data.")
    return names


def _check_text_option(staged: Staged, names: set[str]) -> None:
    """An option for several files or sheets need not fit each, but for one it is a slip."""
    whole, *parts = staged.source.options.text or ["*"]
    unknown = [name for name in parts or [whole] if name not in names and name != "*"]
    if unknown and whole not in names and not staged.source.scope:
        raise staged.source.error(f"The file option text names {unknown[0]}, which is no column.")


def _value(column: Column, columns: list[Column]) -> str:
    if not column.readings or (column.kind == "number" and not _has_one_unit(column)):
        return _text(column)
    value = column.readings[_choice(column, columns)]
    if column.kind == "date":
        value = _date(column, value)
    elif column.kind == "number":
        is_whole = not column.find(f"not {matches(value, '[-+]?[0-9]{1,18}')}")
        value = f"try_cast({value} as {'bigint' if is_whole else 'double'})"
    if column.kind in ("number", "integer"):
        value = _minding_serial_dates(column, value)
    if marker := column.staged.first(f"n, {column.cell}", column.is_marker):
        count = column.staged.total("count(*)", column.is_marker)
        column.staged.source.note(
            f"Column {column.name} has {counted(count, 'value')} read as NULL, "
            f"such as {column.cite((marker[0], marker[1]))}."
        )
        return f"case when not {column.is_marker} then {value} end"
    return value


def _text(column: Column) -> str:
    cell = column.cell
    # Exports write ="00123" to keep a spreadsheet from dropping the zeros.
    is_wrapped = f"""starts_with({cell}, '="') and {matches(cell, '="[^"]*"')}"""
    cases = (
        f"when starts_with({cell}, '{EXACT}') then {cell}[2:] when {is_wrapped} then {cell}[3:-2]"
    )
    if missing := column.staged.source.options.missing:
        cases += f" when lower({cell}) in ({', '.join(map(literal, missing))}) then null"
    return f"case {cases} else {cell} end"


def _choice(column: Column, columns: list[Column]) -> str:
    source, choices = column.staged.source, list(column.readings)
    if len(choices) == 1:
        return choices[0]
    doubt = column.find(" <> ".join(f"({sql})" for sql in column.readings.values()))
    if not doubt:
        return choices[0]
    option = OPTION_OF_KIND[column.kind]
    proven = {
        choice
        for other in columns
        if other.kind == column.kind and len(other.readings) == 1
        for choice in other.readings.keys() - {ONLY}
    }
    if len(proven) == 1:
        choice = proven.pop()
        if choice == "point":
            return choice
        reason = "as in the other columns"
    elif not proven and column.kind == "number" and column.staged.is_comma_separated:
        choice, reason = "point", "as is usual where commas separate the cells"
    else:
        raise source.error(
            f"Column {column.name} has {column.cite(doubt)}, which can be read with "
            f"{' or with '.join(MEANINGS[choice] for choice in choices)}. "
            f"Set {source.option(*(f'{option}={choice}' for choice in choices))}."
        )
    choices.remove(choice)
    source.note(
        f"Column {column.name} has {column.cite(doubt)}, read with {MEANINGS[choice]}, {reason}. "
        f"If that is wrong, set {source.option(f'{option}={choices[0]}')}."
    )
    return choice


def _has_one_unit(column: Column) -> bool:
    """Dollars and euros cannot be added up, nor can 5% and 0.05."""
    unit = numbers.unit(column.cell)
    units = sorted(column.staged.total(f"list(distinct {unit})", column.is_filled))
    if len(units) > 1 and "%" not in units and "" in units:
        units.remove("")
    if len(units) > 1 and (other := column.find(f"{unit} = {literal(units[-1])}")):
        column.staged.source.note(
            f"Column {column.name} is kept as text, since it mixes units: "
            f"{', '.join(unit or 'none' for unit in units)}; see {column.cite(other)}."
        )
        return False
    column.unit = units[0]
    if column.unit:
        column.staged.source.note(f"Column {column.name} is read as numbers, in {column.unit}.")
    return True


def _date(column: Column, value: str) -> str:
    source = column.staged.source
    if found := column.find(matches(column.cell, dates.WITH_OFFSET)):
        source.note(f"Column {column.name} is converted to UTC; it has {column.cite(found)}.")
    if source.options.dates != "ymd" and (
        found := column.find(matches(column.cell, dates.SHORT_YEAR))
    ):
        source.note(
            f"Column {column.name} has two-digit years, such as {column.cite(found)}, read as 1969 "
            f"to 2068. If the year comes first, set {source.option('dates=ymd')}."
        )
    return _narrowest(column, value)


def _minding_serial_dates(column: Column, value: str) -> str:
    if not dates.NAME.search(column.name) or column.find(
        f"not {matches(column.cell, dates.SERIAL)}"
    ):
        return value
    source = column.staged.source
    if source.options.dates == "serial":
        return _narrowest(column, dates.from_serial(value))
    if found := column.find("true"):
        source.note(
            f"Column {column.name} is read as numbers, such as {column.cite(found)}. If they are "
            f"a spreadsheet's serial dates, set {source.option('dates=serial')}."
        )
    return value


def _narrowest(column: Column, timestamp: str) -> str:
    has_time = column.find(f"({timestamp})::time <> time '00:00'")
    return timestamp if has_time else f"({timestamp})::date"
