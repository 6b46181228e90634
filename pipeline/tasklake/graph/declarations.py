"""What a NAME.toml may say. A key that is not listed here is an error."""

from typing import Any, Literal, NamedTuple

import msgspec

Kind = Literal["step", "table", "view", "report", "macro", "log", "staged", "supplied"]
# These have no SQL of their own: Python gives their rows.
SOURCE_KINDS = ("log", "staged", "supplied")
# The table [columns]. An entry is [type, unit, meaning], a sentence where the SQL decides the type, or the name of the
# relation that describes the column. It is read apart from the rest, and only when it is needed.
ColumnEntries = dict[str, tuple[str, str, str] | str]


class Column(NamedTuple):
    name: str
    type: str
    unit: str
    meaning: str

    @property
    def comment(self) -> str:
        return f"{self.meaning} Unit: {self.unit}." if self.unit else self.meaning


class Parameter(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    type: str
    meaning: str
    default: Any = None
    # A relation of one row, whose column of this name gives the value. The public views must follow later exports,
    # so they take the default, which has to be right for any lake.
    taken_from: str | None = None
    # In the public views, `set variable NAME` changes it.
    is_variable: bool = False
    # It is one of the lake's terms. Unless it is bound, the public views look it up in `taken_from` for each query.
    is_term: bool = False
    # On a report, this makes it a flag of `tasklake report`: the word that --help shows for its value, or "" for none.
    flag: str | None = None
    choices: tuple[str, ...] = ()
    is_required: bool = False


class Covers(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The relations of the priced entries, and of the rows of task_spend, that a report's notes are to speak of."""

    entries: str
    tasks: str = "chosen_spend"


class Declaration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Kind = "step"
    one_row_per: str = ""
    key: tuple[str, ...] = ()
    parameters: dict[str, Parameter] = {}
    # Lists go by this, and then by name.
    position: int = 1000

    # A table's rows of one task depend only on that task's log, or on its tree. Otherwise it is built whole.
    partition: Literal["task", "tree"] | None = None
    # It is stored only for speed, and is no public name.
    is_private: bool = False
    # A step is stored while the lake is written, and is a view while it is read, unless this says otherwise.
    materialize: bool | None = None
    # The relation of the log to which each run's commit adds the rows of a step in the folder `log`.
    appends_to: str | None = None

    # A condition in SQL. Where it fails, nothing is planned: the rows are those of `like`, or there are none.
    only_if: str | None = None

    # A source takes its columns from this relation.
    like: str | None = None

    # A report: its name if that is not the file's, and its line in lists and in the docs.
    name: str | None = None
    # It applies the filters to the table of that name, and takes the table's place in users' SQL.
    filters_table: bool = False
    question: str = ""
    topic: str = "Other reports"
    dates_choose: str = ""
    # With no dates it takes some by itself, and a note of its own says which.
    has_default_dates: bool = False
    page: str | None = None
    covers: Covers | None = None
    # The columns that a terminal leaves out, and a report that it shows below this one.
    hidden: tuple[str, ...] = ()
    followed_by: str | None = None
    # The zone in which its dates are cut, whatever --tz says.
    zone: str | None = None
    # The order of a report that can be too long to sort. It applies with a limit, or where the rows are few enough.
    order: str | None = None
