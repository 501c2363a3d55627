"""Usage: compare_json.py values|types RELEASED TODAY

Checks that today's JSON document would serve a script that was written for a release's. It may have further
keys. `values` is for two descriptions of one thing, which must otherwise be equal. `types` is for
descriptions of two like things, where each of the release's keys must have the same types of value.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path


def changed_values(released: object, today: object, path: str) -> Iterator[str]:
    if isinstance(released, dict) and isinstance(today, dict):
        for key, value in released.items():
            if key in today:
                yield from changed_values(value, today[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(released, list) and isinstance(today, list):
        if len(released) != len(today):
            yield f"{path} had {len(released)} items, and has {len(today)}"
        for index, (before, after) in enumerate(zip(released, today)):
            yield from changed_values(before, after, f"{path}[{index}]")
    elif type(released) is not type(today) or released != today:
        yield f"{path} was {released!r}, and is {today!r}"


def walk(value: object, path: str) -> Iterator[tuple[str, object]]:
    """Yields every value with its path. The items of an array all have the same path."""
    yield path, value
    if isinstance(value, dict):
        for key, member in value.items():
            yield from walk(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from walk(item, f"{path}[]")


def types_by_path(document: object, root: str) -> dict[str, set[str]]:
    types = defaultdict(set)
    for path, value in walk(document, root):
        types[path].add(type(value).__name__)
    return types


def changed_types(released: object, today: object, root: str) -> Iterator[str]:
    found = types_by_path(today, root)
    for path, types in types_by_path(released, root).items():
        if path not in found:
            yield f"{path} is gone"
        elif found[path] != types:
            yield f"{path} was {' or '.join(sorted(types))}, and is {' or '.join(sorted(found[path]))}"


def main() -> int:
    compare = {"values": changed_values, "types": changed_types}[sys.argv[1]]
    released, today = (json.loads(Path(name).read_bytes()) for name in sys.argv[2:])
    if not released:
        sys.exit("The release's document is empty, and so pins nothing.")
    changes = list(compare(released, today, "$"))
    for change in changes[:20]:
        print(change, file=sys.stderr)
    return 1 if changes else 0


if __name__ == "__main__":
    sys.exit(main())
