"""tasklake's SQL, one relation a file, and the declaration of every column."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@cache
def read_sql(name: str) -> str:
    """The text of a file such as 'tables/tasks'."""
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def names_in(folder: str) -> list[str]:
    return sorted(path.stem for path in (FOLDER / folder).glob("*.sql"))
