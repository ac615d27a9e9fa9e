"""Write schemas/editor.schema.json, the form of the spec's schema that editors use.

gbic checks a spec after it has followed `extends`, written out dotted keys and tidied spellings. An editor sees one
file as it was typed. So here no key is required, any value may be null, and each spelling that gbic forgives is
allowed. Unknown keys, unknown names and numbers out of range are still marked.
"""

import json
import re

from gbic_cli.model.resources import SCHEMAS
from gbic_cli.spec.scalars import BOOLEANS, OTHER_NAMES, choice_of
from gbic_cli.spec.schema import Shape, spec_schema

FILE = SCHEMAS / "editor.schema.json"
BOUNDS = {"minimum": min, "exclusiveMinimum": min, "maximum": max, "exclusiveMaximum": max}
NUMBER = r"[+−-]?[\d._]+([eE][+−-]?\d+)?"
GAP = r"[\s_-]*"


def any_spelling(names, gap=GAP):
    """A pattern for the names in any letter case. JSON Schema has no flag for that."""
    letters = (
        [f"[{each.upper()}{each}]" if each.isalpha() else each for each in re.sub("_", "", name)] for name in names
    )
    return f"{gap}({'|'.join(gap.join(each) for each in letters)}){gap}"


def scalar_rules(shape):
    types, choices = set(shape.types), [*shape.choices, *(BOOLEANS if "boolean" in shape.types else ())]
    rules = {word: loosest(shape.all(word)) for word, loosest in BOUNDS.items() if shape.all(word)}
    if shape.as_typed or ("string" in types and not shape.choices and "%" not in str(shape.all("pattern"))):
        return types | {"string", "number", "boolean"}, rules
    patterns = []
    if choices:
        choices += [name for name in OTHER_NAMES if choice_of(name, shape.choices) in shape.choices]
        patterns.append(any_spelling(dict.fromkeys(choices)))
        rules["examples"] = list(dict.fromkeys(shape.choices))  # Editors offer these.
        rules["patternErrorMessage"] = f"Use one of: {', '.join(rules['examples'] or ['true', 'false'])}"
    if types & {"integer", "number"}:
        patterns.append(rf"\s*{NUMBER}\s*" + (r"%?\s*" if "string" in types else ""))
        rules["patternErrorMessage"] = "Give a number" + (" or a percentage" if "string" in types else "")
    if not patterns:
        return types, rules
    return types | {"string"}, rules | {"pattern": f"^({'|'.join(patterns)})$"}


def as_typed(shape, definitions):
    """The schema of what may be typed at one place. Parts that repeat are put in `definitions`."""
    schema = {word: shape.all(word)[0] for word in ("description", "default") if shape.all(word)}
    if not (shape.types or shape.choices):
        return schema
    types, rules = scalar_rules(shape)
    keys = {}
    if "array" in types:  # A mapping from positions changes single items of an inherited list.
        rules["items"] = keys[r"^\s*\d+\s*$"] = as_typed(shape.inner(0), definitions) if shape.all("items") else {}
        keys[r"^\s*\d+\s*\."] = {}
    if shape.names:
        rules["properties"] = {name: as_typed(shape.inner(name), definitions) for name in shape.names}
        keys[rf"^{any_spelling(shape.names, '[ _-]*')}(\.|$)"] = {}
    if shape.names or "object" not in shape.types:
        rules["additionalProperties"] = False
    else:  # The keys are the user's own names.
        rules["additionalProperties"] = as_typed(shape.inner("name"), definitions)
    if not types & {"array", "object"}:
        del rules["additionalProperties"]
    elif keys:
        rules["patternProperties"] = keys
    rules["type"] = sorted(types | {"null"} | ({"object"} if "array" in types else set()))
    return schema | {
        "allOf": [{"$ref": f"#/definitions/{definitions.setdefault(json.dumps(rules), len(definitions))}"}]
    }


def editor_schema():
    """The file's text, with one definition on each line."""
    definitions = {}
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "$comment": "`make reference` writes this file."}
    root = json.dumps(head | as_typed(Shape([spec_schema()]), definitions)).removesuffix("}")
    lines = ",\n".join(f'"{number}": {text}' for text, number in definitions.items())
    return f'{root}, "definitions": {{\n{lines}\n}}}}\n'
