"""The one rule for a user's columns: each is used, carried as `extra`, or named as unread.

One that looks like a column of ours that the table lacks is refused, with the line that settles it.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from scenarios.errors import InputError, suggest
from scenarios.files.cells import Cells, heading, untitled
from scenarios.files.header import is_number
from scenarios.files.tablefile import Mapped
from scenarios.model.columns import Layout
from scenarios.sources.lookalikes import respelt, synonym
from scenarios.sources.totals import without_totals

_SHOWN = 40
_ID = re.compile(r"((node|vm|host|machine|server|device)_?)?id")


@dataclass
class Selection:
    """Picks our columns out of one table's chunks. Afterwards, `notes` says what was passed over."""

    layout: Layout  # our columns, and the extra ones
    mapped: Mapped = field(default_factory=dict)
    ignore: Sequence[str | int] = ()  # columns that the user says are none of ours
    later: Collection[str] = ()  # names that are ours only in a later version of the format
    needed: Collection[str] = ()  # besides those that the layout requires
    supplied: Collection[str] = ()  # columns of ours that come from elsewhere
    consumed: Collection[str] = ()  # headings that the caller reads itself
    may_be_bare: bool = False  # the table is of use with none of our columns
    line: str = "{}"  # the line for the user to write, around `columns: {...}`; empty for a list of rows
    unread: dict[str, str] = field(default_factory=dict)  # the titles, by heading
    remarks: list[str] = field(default_factory=list)
    _missing: list[str] = field(default_factory=list)

    def chunks(self, chunks: Iterable[Cells]) -> Iterator[Cells]:
        """With only our columns, under our names, and without rows of totals."""
        for number, given in enumerate(chunks):
            sources = self._sources(given)
            names = {theirs for ours, theirs in sources.items() if self.layout[ours].text and ours != "id"}
            if len(cells := without_totals(given, names, not number, self.remarks)) or not cells.columns:
                yield self.select(cells)

    def select(self, cells: Cells) -> Cells:
        """Keep only our columns, under our names."""
        sources = self._sources(cells)
        self._account_for(cells, sources)
        cells.columns = {ours: cells.columns[theirs] for ours, theirs in sources.items()}
        return cells

    def notes(self, source: str) -> list[str]:
        """To be said once, and kept in the record."""
        if not self.unread:
            return self.remarks
        listed = [title + self._hint(name, title) for name, title in self.unread.items()]
        return [f"{source}: columns not read: {', '.join(listed)}.", *self.remarks]

    def ignored(self, cells: Cells) -> set[str]:
        return {self._find(cells, each) for each in self.ignore}

    def _hint(self, name: str, title: str) -> str:
        if name in self.later:
            return " (read from version: 2)"
        ours = None if name in self.layout else synonym(title, self._missing)
        return f" (if it is {ours}, say so)" if ours else ""

    def _sources(self, cells: Cells) -> dict[str, str]:
        """For each of our columns that the table has, its heading there."""
        sources = {}
        for ours, theirs in self.mapped.items():
            if heading(ours) not in self.layout:
                hint = suggest(ours, self._public) + "; list a column of your own under extra"
                raise InputError(f"{cells.source}: cannot map a column to '{ours}'; {hint}")
            sources[heading(ours)] = self._find(cells, theirs)
        taken = {*sources.values(), *self.ignored(cells)}
        by_name = {name: name for name in self.layout if name in cells.columns and name not in taken}
        sources = by_name | sources
        if "name" in self.layout and "name" not in sources and (column := _identifying(cells, taken)):
            sources["name"] = column
        return sources

    def _find(self, cells: Cells, theirs: str | int) -> str:
        if isinstance(theirs, int):
            if not 1 <= theirs <= len(cells.columns):
                raise InputError(f"{cells.source}: there is no column {theirs}; it has {len(cells.columns)}")
            return list(cells.columns)[theirs - 1]
        if heading(theirs) not in cells.columns:
            hint = (
                suggest(theirs, cells.columns) if _is_headed(cells) else "it has no header, so give positions"
            )
            raise InputError(f"{cells.source}: there is no column '{theirs}'; {hint}")
        return heading(theirs)

    def _account_for(self, cells: Cells, sources: dict[str, str]) -> None:
        present = {*sources, *self.supplied}
        self._missing = [name for name in self._public if name not in present and not self.layout[name].free]
        others = {
            name: cells.title(name)
            for name, values in cells.columns.items()
            if name not in sources.values()
            and name not in self.unread
            and name not in self.consumed
            and (cells.titles.get(name, name) or "".join(values).strip())
        }
        self.unread |= others
        ignored = {*self.later, *self.ignored(cells)}
        guesses = self._guesses(cells, {name: others[name] for name in others if name not in ignored})
        lacking = [name for name in self._missing if self.layout[name].required or name in self.needed]
        if lacking or not (sources or self.may_be_bare):
            is_key = guesses and not self.line
            raise self._alike(cells, guesses) if is_key else self._unfamiliar(cells, guesses, lacking)
        # A user who maps columns has seen the others, so another word for one of ours gets only a hint.
        # So does one for a column that came after version 1, whose files could have any such word.
        for ours, title in guesses.items():
            if respelt(title, [ours]) or not (self.mapped or self.layout[ours].since > 1):
                raise self._alike(cells, guesses)

    def _guesses(self, cells: Cells, others: dict[str, str]) -> dict[str, str]:
        """By missing column of ours, the title that looks like it."""
        guesses: dict[str, str] = {}
        for guess in (respelt, synonym):
            for name, title in others.items():
                numeric = any(map(is_number, cells.columns[name]))
                open_ = [
                    ours
                    for ours in self._missing
                    if ours not in guesses and (guess is respelt or numeric or self.layout[ours].text)
                ]
                if title not in guesses.values() and (ours := guess(title, open_)):
                    guesses[ours] = title
        return guesses

    def _alike(self, cells: Cells, guesses: dict[str, str]) -> InputError:
        ours, title = next(iter(guesses.items()))
        if not self.line:
            row = next((row for row, cell in enumerate(cells.columns[heading(title)]) if cell), 0)
            return misspelt(cells.place(row), title, ours)
        return InputError(
            f"{cells.source}: unknown column '{title}'; did you mean '{ours}'? If so, write\n"
            f"  {self._line(guesses)}\n"
            f"with `scale:` for another unit. If not, write ignore: [{_yaml(title)}] in place of that entry"
        )

    def _unfamiliar(self, cells: Cells, guesses: dict[str, str], lacking: list[str]) -> InputError:
        cause = f"the column '{lacking[0]}' is missing" if lacking else "it has none of our columns"
        ours = ", ".join(self._public)
        titles = ", ".join([cells.title(name) for name in cells.columns][:_SHOWN])
        if not self.line:
            return InputError(f"{cells.source}: {cause}. It has {titles}; ours are {ours}")
        usual = [name for name in ("length", "mips", *self._public) if name in self.layout]
        wanted = [name for name in lacking or ([] if guesses else usual[:1]) if name not in guesses]
        if _is_headed(cells):
            found, line = f"Its headings are {titles}", self._line(guesses | dict.fromkeys(wanted, "HEADING"))
        else:
            first = ", ".join(values[0] for values in list(cells.columns.values())[:_SHOWN])
            found = f"It has no header, and its first row is {first}"
            line = self._line({name: position for position, name in enumerate(wanted, 1)})
        return InputError(
            f"{cells.source}: {cause}. {found}. Say which is which, by heading or by position from 1, as in\n"
            f"  {line}\nOurs are {ours}"
        )

    def _line(self, added: Mapped) -> str:
        entries = ", ".join(f"{ours}: {_yaml(theirs)}" for ours, theirs in {**self.mapped, **added}.items())
        return f"columns: {{{entries}}}".join(self.line.rsplit("{}", 1))

    @property
    def _public(self) -> list[str]:
        return [name for name, column in self.layout.items() if not column.internal]


def misspelt(place: str, title: str, ours: str) -> InputError:
    """Of a key in a list of rows."""
    return InputError(
        f"{place}: unknown column '{title}'; did you mean '{ours}'? If so, write {ours}: in its place. "
        f"If it is your own, add extra: [{_yaml(title)}]"
    )


def line_around(key: str, kind: str, file: str) -> str:
    """A `Selection.line` for a table that is given by its file's name alone."""
    return f"{key}: {{{kind}: {_yaml(file)}, {{}}}}"


def _identifying(cells: Cells, taken: Collection[str]) -> str | None:
    """In a table with no names: its ids, or a first column of words with no heading."""
    free = {name: values for name, values in cells.columns.items() if name not in taken}
    if any(respelt(cells.title(name), ["name"]) for name in free):
        return None
    for name, values in free.items():
        is_labels = name == untitled(1) and _is_headed(cells) and not is_number(values[0])
        if values[0].strip() and (is_labels or _ID.fullmatch(name)):
            return name
    return None


def _is_headed(cells: Cells) -> bool:
    return not cells.titles or any(cells.titles.values())


def _yaml(value: str | int) -> str:
    plain = isinstance(value, int) or re.fullmatch(r"(?!(true|false|null)$)[^\W\d][\w ()./-]*", value, re.I)
    return str(value) if plain else json.dumps(value, ensure_ascii=False)
