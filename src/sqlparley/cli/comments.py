"""`sqlparley comments`."""

from contextlib import closing

from sqlparley.cli import options as o


def comments(db: o.Db) -> None:
    """Print the path of a file in which to describe tables and columns, and create it if needed."""
    from sqlparley.database.opening import open_engine
    from sqlparley.linking.comment_file import comment_path, write_template

    with closing(open_engine(db)) as engine:
        path = comment_path(engine.identity)
        write_template(path, engine.catalog())
    print(path)
