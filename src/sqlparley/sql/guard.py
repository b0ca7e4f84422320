"""The first of two safety layers: only one statement, and only one that reads, gets through."""

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from sqlparley.errors import QueryError, UnreadableQueryError, UnsafeQueryError
from sqlparley.sql import lexing
from sqlparley.sql.forbidden import forbidden_names
from sqlparley.sql.parsing import parse_statement, split_statements, tokenize
from sqlparley.text import clip, encodable

QUERY_OPENINGS = {TokenType.SELECT, TokenType.WITH, TokenType.VALUES, TokenType.L_PAREN}
# These lists only choose the message. What gets through is decided by the parse tree.
OTHER_STATEMENTS = {
    *("alter", "analyze", "attach", "begin", "call", "comment", "commit", "copy", "create"),
    *("delete", "detach", "do", "drop", "end", "execute", "explain", "export", "grant", "import"),
    *("insert", "install", "load", "lock", "merge", "pragma", "reindex", "release", "rename"),
    *("replace", "reset", "revoke", "rollback", "savepoint", "set", "truncate", "update", "use"),
    *("vacuum", "checkpoint", "discard", "flush", "kill", "listen", "notify", "prepare"),
    *("refresh", "start", "abort", "handler", "shutdown", "optimize", "declare", "force"),
}
WRITE_WORDS = {TokenType.DELETE, TokenType.INTO, TokenType.UPDATE}
FORBIDDEN_NODES = (
    *(exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Into, exp.Lock),
    exp.NextValueFor,
)


def check(sql: str, dialect: str) -> exp.Expr:
    """The parse tree of a single read, or an error that says why this is not one."""
    if "\0" in sql or encodable(sql) != sql:
        raise UnreadableQueryError("The SQL holds a NUL or bytes that are not valid text.")
    tokens = tokenize(sql, dialect)
    _check_comments(sql, tokens, dialect)
    statements = split_statements(tokens)
    if not statements:
        raise UnreadableQueryError("There is no SQL to run.")
    trees = [_read_only_tree(statement, sql, dialect) for statement in statements]
    if len(trees) > 1:
        raise UnreadableQueryError(f"Only one statement can run at a time; this is {len(trees)}.")
    if (place := lexing.first_disagreement(sql, tokens, dialect)) is not None:
        raise UnreadableQueryError(
            f"The database might read the SQL differently at {sql[place : place + 20]!r}. "
            "Use plain spaces, quotes and comments."
        )
    return trees[0]


def parsed(sql: str, dialect: str) -> exp.Expr | None:
    """As `check`, for callers that have no use for the reason."""
    try:
        return check(sql, dialect)
    except QueryError:
        return None


def _check_comments(sql: str, tokens: list[Token], dialect: str) -> None:
    comments = [f"/*{note}" for token in tokens for note in token.comments]
    comments += lexing.comments(sql, dialect)
    if any(comment.startswith(("/*!", "/*M!")) for comment in comments):
        raise UnsafeQueryError("A /*! ... */ comment is not allowed: some engines run it.")
    if dialect == "mysql" and any(comment.startswith("/*+") for comment in comments):
        raise UnsafeQueryError("A /*+ ... */ hint is not allowed: it can lift the time limit.")


def _read_only_tree(tokens: list[Token], sql: str, dialect: str) -> exp.Expr:
    first = sql[tokens[0].start : tokens[0].end + 1]
    if first.lower().partition(" ")[0] in OTHER_STATEMENTS:
        raise _refusal(first)
    from_first = dialect == "duckdb" and tokens[0].token_type is TokenType.FROM
    if tokens[0].token_type not in QUERY_OPENINGS and not from_first:
        raise UnreadableQueryError(f'A query starts with SELECT or WITH, not "{clip(first, 40)}".')
    try:
        tree = parse_statement(tokens, sql, dialect)
    except UnreadableQueryError:
        if write := next((token for token in tokens if token.token_type in WRITE_WORDS), None):
            raise _refusal(write.text) from None
        raise
    for node in tree.walk():
        if isinstance(node, FORBIDDEN_NODES):
            raise _refusal(node.key)
    for token in tokens:
        if sql[token.start : token.start + 3].lower() == 'u&"' and dialect != "sqlite":
            raise _refusal('U&"..."')  # its escapes could spell any function
    for name in forbidden_names(tree, tokens, dialect):
        raise _refusal(clip(name, 80))
    if not isinstance(tree, exp.Query | exp.Values):
        raise UnreadableQueryError("The SQL is not a query.")
    return tree


def _refusal(what: str) -> UnsafeQueryError:
    return UnsafeQueryError(f"{what.upper()} is not allowed: sqlparley only reads, with SELECT.")
