"""Holds the editors' schema to the examples and the model reference."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((ROOT / "docs" / "model.schema.json").read_text(encoding="utf-8"))
REFERENCE = (ROOT / "docs" / "model.md").read_text(encoding="utf-8")
STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def faults(text):
    model = json.loads(STRING_OR_COMMENT.sub(lambda match: match[1] or "", text))
    return [error.message for error in Draft7Validator(SCHEMA).iter_errors(model)]


def reference_model():
    return REFERENCE.split("```json")[1].split("```")[0]


def test_every_example_follows_the_schema():
    Draft7Validator.check_schema(SCHEMA)
    examples = sorted((ROOT / "examples").glob("**/*.json"))
    assert examples
    for example in examples:
        assert not faults(example.read_text(encoding="utf-8")), example
    assert not faults(reference_model())


@pytest.mark.parametrize(
    ("right", "wrong"),
    [('"over"', '"ovre"'), ('"memory"', '"memroy"'), ('["seen", "given"]', '"seen"'), ("{}", '{"range": 1}')],
)
def test_the_schema_catches_a_slip(right, wrong):
    assert faults(reference_model().replace(right, wrong))


def test_the_reference_and_the_schema_have_the_same_operators_and_fields():
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*?) \| .* \|$", REFERENCE, re.MULTILINE))
    definitions = SCHEMA["definitions"]
    for op in definitions["node"]["properties"]["op"]["enum"]:
        fields = set(definitions[op]["properties"]) - {"op", "neuron", "neurons", "synapse"}
        assert set(re.findall(r"`(\w+)`", rows[op])) == fields, op
