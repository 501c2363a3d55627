"""Usage: check_schema.py SCHEMA MESSAGES

Checks a file with one of the adapter's messages on each line against the protocol's JSON schema.
"""
import importlib
import json
import sys
from pathlib import Path
from typing import Any


def definition_of(message: dict[str, Any]) -> str:
    if message["type"] == "response" and not message["success"]:
        return "ErrorResponse"
    name: str = message.get("event") or message["command"]
    return name[0].upper() + name[1:] + str(message["type"]).capitalize()


def main() -> None:
    jsonschema = importlib.import_module("jsonschema")  # it has no types for mypy
    definitions = json.loads(Path(sys.argv[1]).read_text())["definitions"]
    messages = [json.loads(line) for line in Path(sys.argv[2]).read_bytes().splitlines()]
    for message in messages:
        schema = {"$ref": f"#/definitions/{definition_of(message)}", "definitions": definitions}
        jsonschema.Draft4Validator(schema).validate(message)
    kinds = set(map(definition_of, messages))
    assert "StoppedEvent" in kinds
    print(f"schema: {len(messages)} messages of {len(kinds)} kinds are valid")


if __name__ == "__main__":
    main()
