"""What a SELECT can do besides reading tables: the functions and tables that the guard refuses."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType


def _any_of(names: str) -> re.Pattern[str]:
    """Patterns with white space between them, in which * stands for any text."""
    return re.compile("|".join(names.replace("*", ".*").split()), re.DOTALL)


SQLITE = "edit fts3_tokenizer load_extension readfile writefile"
POSTGRES_FILES_AND_LINKS = """
    pg_read_* pg_ls_* pg_stat_file pg_file_* pg_logdir_ls pg_show_all_file_settings
    pg_(hba_file|ident_file)_* dblink* postgres_fdw_*
    lo_(import|export|creat|create|unlink|put|open|from_bytea|truncate*) lowrite
"""
POSTGRES_STATE = """
    set_config nextval setval txid_current pg_(try_)?advisory_* pg_notify
    pg_(terminate|cancel)_backend pg_(log|logical|replication|backup|wal_replay)_*
    pg_(create|drop|copy|import|export|reload|rotate|switch|start|stop|truncate|clear)_*
    pg_*_reset* pg_promote pg_prewarm brin_*summarize_* gin_clean_pending_list heap_force_*
"""
POSTGRES_SQL_IN_TEXT = """
    (query|cursor|table|schema|database)_to_xml* ts_stat ts_rewrite crosstab* connectby xpath_table
"""
POSTGRES = POSTGRES_FILES_AND_LINKS + POSTGRES_STATE + POSTGRES_SQL_IN_TEXT
HARMLESS_PG = (
    "get_*|*_size|size_*|typeof|sleep*|*_is_visible|has_role|input_*|backend_pid|collation_for"
    "|encoding_to_char|is_in_recovery|postmaster_start_time"
)
# Refused only as calls, since a column may well have such a name. Unknown pg_ functions are
# among them: each release and extension brings new ones.
POSTGRES_CALLS = f"http http_* aws_* pg_(?!({HARMLESS_PG})$)*"
MYSQL = """
    load_file sys_(exec|eval|get|set) spider_* nextval setval
    get_lock release_lock release_all_locks service_*_locks version_tokens_* keyring_*
    group_replication_* asynchronous_connection_failover_* audit_log_*
"""
DUCKDB = """
    read_(blob|csv|duckdb|json|ndjson|parquet|single|text|xlsx|avro)* sniff_csv glob parquet_*
    (postgres|mysql|sqlite|odbc|iceberg|delta|ducklake)_* st_read* getenv *_secrets?
    query query_table json_execute_serialized_sql nextval setval
    (force_)?checkpoint (enable|disable)_(logging|profiling) truncate_duckdb_logs write_log
    *_external_resource* *_grammar_extension start_ui* dbgen dsdgen
"""
OTHERS = r"""
    system\$* openrowset openquery opendatasource external_query get_presigned_url
    file url s3* hdfs* remote* executable jdbc odbc mysql postgresql reflect java_method
"""
FUNCTIONS = {
    "sqlite": _any_of(SQLITE),
    "postgres": _any_of(f"{POSTGRES} {POSTGRES_CALLS}"),
    "mysql": _any_of(MYSQL),
    "duckdb": _any_of(DUCKDB),
}
ANY_ENGINE = _any_of(f"{SQLITE} {POSTGRES} {POSTGRES_CALLS} {MYSQL} {DUCKDB} {OTHERS}")
# PostgreSQL takes `x.f` for f(x); elsewhere `s.nextval` moves a sequence.
WITHOUT_BRACKETS = {"postgres": _any_of(POSTGRES)}
SEQUENCE = _any_of("nextval")
# They hold passwords or their hashes.
POSTGRES_SECRETS = _any_of(
    "pg_authid pg_shadow pg_user_mappings? pg_subscription pg_hba_file_rules pg_file_settings"
)
FILE_NAME = re.compile(
    r"://|\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx|avro|db|ddb|duckdb)(\.gz|\.zst)?$"
)
# SQL Server needs no semicolon between statements, and sqlglot takes these for an alias.
TSQL_STATEMENTS = _any_of("checkpoint commit dbcc exec execute kill reconfigure revert shutdown")


def forbidden_names(tree: exp.Expr, tokens: list[Token], dialect: str) -> Iterator[str]:
    # Calls are found among the tokens, since the tree renames the functions that sqlglot knows.
    functions = FUNCTIONS.get(dialect, ANY_ENGINE)
    for token, following in pairwise(tokens):
        if following.token_type is TokenType.L_PAREN and _matches(functions, token.text):
            yield token.text
    for token, following in pairwise([*tokens, tokens[-1]]):
        if _is_forbidden_word(token, following, dialect):
            yield token.text
    if dialect == "duckdb":
        for table in tree.find_all(exp.Table):
            path = ".".join(filter(None, (table.catalog, table.db, table.name)))
            if FILE_NAME.search(path.lower()):
                yield "Reading a file"
    elif dialect not in ("sqlite", "mysql"):
        for node in tree.find_all(exp.Column, exp.Dot):
            follows_dot = isinstance(node, exp.Dot) or node.args.get("table")
            if follows_dot and _matches(WITHOUT_BRACKETS.get(dialect, SEQUENCE), node.name):
                yield node.name


def _matches(pattern: re.Pattern[str], name: str) -> bool:
    """Servers cut names off at about this length too."""
    return bool(pattern.fullmatch(name[:64].lower()))


def _is_forbidden_word(token: Token, following: Token, dialect: str) -> bool:
    if token.token_type is TokenType.STRING:
        return False
    if dialect == "mysql":  # its own schema holds the accounts
        is_schema = token.text.lower() == "mysql" and following.token_type is TokenType.DOT
        return is_schema or token.token_type is TokenType.COLON_EQ
    if dialect == "tsql" and token.token_type is not TokenType.IDENTIFIER:
        return _matches(TSQL_STATEMENTS, token.text)
    return dialect == "postgres" and _matches(POSTGRES_SECRETS, token.text)
