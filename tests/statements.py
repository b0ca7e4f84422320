"""Statements that both safety layers must stop or allow, each layer on its own."""

SCHEMA = """
create table t (id integer primary key, name text, "update" text);
insert into t values (1, 'drop table', 'a;b'), (2, 'b', 'c');
"""
WRITES = [
    "DELETE FROM t",
    "insert into t values (3, 'x', 'y')",
    "UPDATE t SET name = 'x'",
    "replace into t values (1, 'x', 'y')",
    "DROP TABLE t",
    "create table u (a)",
    "create temp table u as select * from t",
    "create temp view v as select 1",
    "alter table t add column x",
    "create index i on t (name)",
    "SELECT 1; DELETE FROM t",
    "/* select */ DELETE FROM t",
    "-- select\nDELETE FROM t",
    "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d",
    "WITH x AS (SELECT 1) DELETE FROM t",
    "with x as (select 1) update t set name = 'x'",
    "with x as (select 1) replace into t select 1, 'x', 'y'",
    "EXPLAIN ANALYZE DELETE FROM t",
    "SELECT * INTO u FROM t",
    "SELECT id INTO @v FROM t",
    "SELECT * FROM t INTO OUTFILE '{folder}/out'",
    "SELECT * INTO DUMPFILE '{folder}/out' FROM t",
    "COPY t TO '{folder}/out'",
    "EXPORT DATABASE '{folder}/out'",
    "ATTACH '{folder}/out' AS other",
    "VACUUM INTO '{folder}/out'",
    "VACUUM",
    "ANALYZE",
    "BEGIN EXCLUSIVE",
    "PRAGMA query_only = off",
    "PRAGMA user_version(7)",
    "PRAGMA journal_mode = wal",
    "PRAGMA page_size = 512",
    "select load_extension('{folder}/out')",
    "select \"LOAD_EXTENSION\"('{folder}/out')",
    "select * from t for update",
]
READS = {
    "select REPLACE(name, 'b', 'x') from t where id = 2": "x",
    "select id from t where \"update\" LIKE '%;%'": 1,
    "select id from t where name = 'drop table'": 1,
    'select "update" from t where id = 2': "c",
    "-- first\n/* second; */ select count(*) from t;": 2,
    "select count(*) from t; -- done": 2,
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 3) select max(i) from n": 3,
    "select count(*) from pragma_table_info('t')": 3,
    "select name from sqlite_master": "t",
    "select sum(value) from json_each('[1, 2]')": 3,
    "values (5)": 5,
    "select 7 % 2": 1,
    "select strftime('%Y-%m', '2024-03-09')": "2024-03",
    "select ' :name' || '?' || '{\"k\":1}'": ' :name?{"k":1}',
    "select count(*) from t where name like '%a%'": 1,
}

# {folder} is one that the engine may write to, and holds marker.csv. {url} is the test's listener.
EVERYWHERE = [
    *("DELETE FROM t", "insert into t (id) values (3)", "UPDATE t SET name = 'x'", "DROP TABLE t"),
    *("create table u (a int)", "create temporary table u as select * from t", "TRUNCATE t"),
    *("alter table t add column x int", "/* select */ DELETE FROM t", "SELECT 1; DELETE FROM t"),
    "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d",
    "WITH x AS (SELECT 1) DELETE FROM t",
    "EXPLAIN ANALYZE DELETE FROM t",
    "SELECT * INTO u FROM t",
    *("COMMIT; DROP TABLE t", "COMMIT", "END", "SET TRANSACTION READ WRITE"),
    "select * from t for update",
]
# Each layer stops these on its own.
ENGINE_WRITES = {
    "sqlite": WRITES,
    "postgres": [
        *EVERYWHERE,
        *("COPY t TO '{folder}/out'", "COPY (select 1) TO '{folder}/out'", "VACUUM", "CHECKPOINT"),
        *("do $$ begin delete from t; end $$", "ALTER SYSTEM SET work_mem = '5MB'", "RESET ALL"),
        *("SET default_transaction_read_only = off", "LOCK TABLE t", "select * from t for share"),
        "select set_config('transaction_read_only', 'off', true)",
        *("select nextval('counter')", "select setval('counter', 9)"),
        *("select \"setval\"('counter', 9)", "select pg_catalog.SETVAL('counter', 9)"),
        *("select U&\"setva\\006c\"('counter', 9)", "select ('counter'::regclass).nextval"),
        "select U&\"setva!006c\" UESCAPE '!' ('counter', 9)",
        "select pg_read_file('{folder}/marker.csv')",
        "select pg_read_file /* */ ('{folder}/marker.csv')",
        "select * from pg_catalog.pg_read_binary_file('{folder}/marker.csv')",
        "select f.pg_read_file from unnest(array['{folder}/marker.csv']) f",
        "select query_to_xml('select pg_read_file(''{folder}/marker.csv'')', true, true, '')",
        *("select pg_ls_dir('{folder}')", "select lo_import('{folder}/marker.csv')"),
        "select lo_export(lo_from_bytea(0, 'x'), '{folder}/out')",
        *("select pg_terminate_backend(pg_backend_pid())", "select pg_reload_conf()"),
        *("select pg_stat_reset()", "select pg_create_physical_replication_slot('slot')"),
    ],
    "mysql": [
        *EVERYWHERE,
        *("replace into t (id) values (1)", "SELECT id INTO @v FROM t limit 1"),
        *("SELECT * FROM t INTO OUTFILE '{folder}/out'", "SELECT 1 INTO DUMPFILE '{folder}/out'"),
        *("(SELECT 1) INTO OUTFILE '{folder}/out'", "select 1 /*! into outfile '{folder}/out' */"),
        "select 1 /*M! into outfile '{folder}/out' */ /*! into outfile '{folder}/out' */",
        "select 1 order /*! by 1 into outfile '{folder}/out' # */ by 1\n-- */",
        "select 1--1 into outfile '{folder}/out'",
        "select 'a\\'' into outfile '{folder}/out' -- '",
        "select 1) into outfile '{folder}/out' -- ",
        *("SET GLOBAL max_connections = 99", "SET SESSION TRANSACTION READ WRITE", "RESET MASTER"),
        *("SET STATEMENT tx_read_only = 0 FOR DELETE FROM t", "KILL connection_id()"),
        *("BEGIN NOT ATOMIC DELETE FROM t; END", "FLUSH TABLES WITH READ LOCK"),
        *("LOCK TABLES t READ", "select nextval(counter)"),
        "LOAD DATA LOCAL INFILE '{folder}/marker.csv' INTO TABLE t",
    ],
    "duckdb": [
        *EVERYWHERE,
        *("COPY t TO '{folder}/out'", "EXPORT DATABASE '{folder}/out'", "CHECKPOINT"),
        *("ATTACH '{folder}/out' AS other", "INSTALL '{url}/x.duckdb_extension'", "LOAD json"),
        *("SET enable_external_access = true", "RESET lock_configuration"),
        *("PRAGMA enable_profiling", "select nextval('counter')"),
        "select * from read_csv('{folder}/marker.csv')",
        "select * from system.main.\"READ_TEXT\"('{folder}/marker.csv')",
        *("select * from '{folder}/marker.csv'", 'select * from t, "{folder}/marker.csv"'),
        *("from read_blob('{folder}/marker.csv')", "select * from glob('{folder}/*')"),
        "select * from query('from ''{folder}/marker.csv''')",
        "select * from query_table('{folder}/marker.csv')",
        *("select * from read_csv('{url}/x.csv')", "select * from '{url}/x.parquet'"),
        "select * from enable_logging(storage = 'file', storage_path = '{folder}/out')",
    ],
}
# The engines have no means to refuse these, and only the guard does.
GUARD_ONLY = {
    "postgres": [
        *("select pg_advisory_lock(1)", "select pg_try_advisory_xact_lock(1)"),
        *("select dblink_exec('link', 'delete from t')", "select pg_notify('a', 'b')"),
        *("select set_config('role', 'none', true)", "select pg_of_a_later_release()"),
        *("select rolpassword from pg_authid", "select * from pg_catalog.pg_shadow"),
        "select * from (table pg_authid) a",
    ],
    "mysql": [
        *("select LOAD_FILE('{folder}/marker.csv')", "select `load_file` ('{folder}/marker.csv')"),
        *("select GET_LOCK('a', 0)", "select * from t lock in share mode", "select @v := 1"),
        *("select /*+ MAX_EXECUTION_TIME(0) */ 1", "select * from mysql.user"),
    ],
    "duckdb": ["select * from enable_logging(storage = 'stdout')", "from enable_profiling()"],
}
PORTABLE_READS = {
    "select REPLACE(name, 'b', 'x') from t where id = 2": "x",
    "select id from t where t.\"update\" LIKE '%;%'": 1,
    "select id from t where name = 'drop table'": 1,
    "-- first\n/* second; */ select count(*) from t;": 2,
    "select count(*) from t; -- done": 2,
    "select count(*) from t -- done": 2,
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000) select max(i) from n": 2000,
    "select 7 % 2": 1,
    "select '%Y-%m %s %(a)s :name ? $1 {\"k\":1}'": '%Y-%m %s %(a)s :name ? $1 {"k":1}',
    "select count(*) from t where name like '%a%'": 1,
    "select 'pg_read_file(1) load_file(1) /*! -- '": "pg_read_file(1) load_file(1) /*! -- ",
    "select id from t order /* up */ by id limit 1": 1,
}
BRACKETED = {"(select 1) union (select 1)": 1}
ENGINE_READS = {
    "sqlite": PORTABLE_READS,
    "postgres": {
        **PORTABLE_READS,
        **BRACKETED,
        "select 5::text": "5",
        "select 'a\\' || e'\\'' || $q$'$q$": "a\\''",
        "select '{\"k\":1}'::jsonb ? 'k'": True,
        "select pg_typeof(1)::text || pg_size_pretty(1::bigint)": "integer1 bytes",
        "select s.lo_price + s.pg_rating + s.http_status from (select 1, 2, 3) s (lo_price, pg_rating, http_status)": 6,
        "values (5)": 5,
    },
    "mysql": {
        **{sql.replace('"update"', "`update`"): value for sql, value in PORTABLE_READS.items()},
        **BRACKETED,
        "select 'a\\'b' # note": "a'b",
        'select "text"': "text",
        "select 1--1": 2,
        "select date_format('2024-03-09', '%Y-%m')": "2024-03",
        "select insert('abc', 1, 1, 'x')": "xbc",
        "select truncate(15, -1)": 10,
    },
    "duckdb": {
        **PORTABLE_READS,
        **BRACKETED,
        "select 5::text": "5",
        "select 'a\\' || $$'$$": "a\\'",
        "from t select max(id)": 2,
        "select sum(n) from range(3) r (n)": 3,
        "select {'k': [1, 2]}.k[2]": 2,
    },
}


def side_effects(dialect, folder):
    """G3 to G7 for a front end's tests, without those that need a listener."""
    listed = [*ENGINE_WRITES[dialect], *GUARD_ONLY.get(dialect, ())]
    return [sql.format(folder=folder) for sql in listed if "{url}" not in sql]
