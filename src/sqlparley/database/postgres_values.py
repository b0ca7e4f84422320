"""Where psycopg would fail on a value or change it, PostgreSQL's own text is kept."""

import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import AdaptersMap, Loader
from psycopg.pq import Format
from psycopg.types.string import TextLoader


class _TimeLoader(Loader):
    """Python has no 'infinity', no year before 1, no 24:00 and no interval of a month."""

    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        usual = psycopg.adapters.get_loader(oid, Format.TEXT)
        assert usual
        self._usual = usual(oid, context)

    def load(self, data: Buffer) -> object:
        text = bytes(data).decode()
        try:
            return text if "mon" in text or "year" in text else self._usual.load(data)
        except psycopg.DataError:
            return text


def _adapters() -> AdaptersMap:
    adapters = AdaptersMap(psycopg.adapters)
    for name in ("date", "time", "timetz", "timestamp", "timestamptz", "interval"):
        adapters.register_loader(name, _TimeLoader)
    # JSON is text on the other engines too. Parsed, it would lose digits, and null would be NULL.
    for name in ("json", "jsonb"):
        adapters.register_loader(name, TextLoader)
    for kind in ("int4", "int8", "num", "date", "ts", "tstz"):
        adapters.register_loader(f"{kind}range", TextLoader)
        adapters.register_loader(f"{kind}multirange", TextLoader)
    return adapters


ADAPTERS = _adapters()
