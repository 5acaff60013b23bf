"""Decodes a recording as an outside viewer does, and checks each JSON message against its schema."""

import json
import sys
from collections import Counter

from jsonschema import Draft7Validator
from mcap.reader import make_reader


def main(path: str) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    validators: dict[int, Draft7Validator] = {}
    with open(path, "rb") as file:
        for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            if channel.message_encoding != "json" or schema is None:
                continue
            if schema.id not in validators:
                assert schema.encoding == "jsonschema", schema.encoding
                validators[schema.id] = Draft7Validator(json.loads(schema.data))
            validators[schema.id].validate(json.loads(message.data))
            counts[channel.topic, schema.name] += 1
    assert counts, "the file has no JSON message"
    for (topic, name), count in sorted(counts.items()):
        print(f"{count:8} {topic} {name}")


if __name__ == "__main__":
    main(sys.argv[1])
