"""`sqlparley comments`."""

from typer import Context

from sqlparley.cli import options as o


def comments(context: Context, db: o.Db, file_option: o.FileOptions = None) -> None:
    """Print the path of a file in which to describe tables and columns, and create it if needed."""
    from sqlparley.linking.comment_file import comment_path, write_template

    with o.connect(context, db) as database:
        engine = database._core.engine
        path = comment_path(engine.identity)
        write_template(path, engine.catalog())
    print(path)
