"""Words that cannot stand as a bare name."""

from functools import cache

from sqlglot import Dialect

# Those that SQLite, the parser or the embedded model's training does not take.
EVERYWHERE = """add all alter and any as autoincrement between by case cast check collate commit
    connect_by_root constraint create cross current_date current_time current_timestamp
    current_user default deferrable delete desc describe distinct drop else end escape except
    exists false fetch for foreign from full glob grant group having if ilike in index inner insert
    intersect into is isnull join lateral left like limit natural not nothing notnull null on or
    order outer partitioned_by primary qualify raise references regexp returning revoke right rlike
    rollback select set table tablesample then to transaction true uncache union unique update
    using values when where window with xor"""
BEYOND_SQLITE = """analyse analyze array asc asymmetric authorization binary both collation column
    concurrently current_catalog current_role current_schema do freeze initially interval leading
    localtime localtimestamp lock offset only overlaps placing session_user similar some symmetric
    system_user trailing user variadic verbose"""
# What sqlglot's own lists lack.
IN_ONE_DIALECT = {
    "duckdb": """anti asof at columns generated lambda map pivot pivot_longer pivot_wider positional
        semi show struct summarize try_cast tuple unpack unpivot""",
    "mysql": """delete_domain_id do_domain_ids ignore_domain_ids master_heartbeat_period
        master_demote_to_replica master_demote_to_slave page_checksum parse_vcol_expr portion
        ref_system_id sql_buffer_result sql_cache sql_no_cache stats_auto_recalc stats_persistent
        stats_sample_pages""",
}


@cache
def reserved(dialect: str) -> frozenset[str]:
    if dialect == "sqlite":
        return frozenset(EVERYWHERE.split())
    words = f"{EVERYWHERE} {BEYOND_SQLITE} {IN_ONE_DIALECT.get(dialect, '')}".split()
    return frozenset([*words, *Dialect.get_or_raise(dialect).generator_class.RESERVED_KEYWORDS])
