"""The name that stands for a label's value in an output's path."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

LONGEST_NAME = 50
# Windows takes these for devices, in any folder and with any ending.
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def names_of(values: Iterable[str], key: str, known: dict[str, str]) -> dict[str, str]:
    """What stands for each value in a path. No two are the same, even on a disk that ignores letter case."""
    names = {value: name for value, name in known.items() if not _DEVICE.match(name)}
    taken = set(map(_folded, names.values()))
    for value in sorted(set(values) - names.keys(), key=lambda value: (value != value.lower(), value)):
        name = _escaped(value) if value else f"(no {_escaped(key)})"
        if len(name) > LONGEST_NAME or _folded(name) in taken:
            name = f"{name[:LONGEST_NAME]}~{digest(value)[:8]}"
        names[value] = name
        taken.add(_folded(name))
    return names


def _escaped(text: str) -> str:
    """As in a URL. A dot or a space is safe only between other characters."""

    def is_safe(place: int, each: str) -> bool:
        if place == 0 and _DEVICE.match(text):
            return False
        return each.isalnum() or each in "-_" or (each in ". " and 0 < place < len(text) - 1)

    return "".join(
        each if is_safe(place, each) else "".join(f"%{byte:02X}" for byte in each.encode())
        for place, each in enumerate(text)
    )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
