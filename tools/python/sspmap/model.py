"""A model: the text of a model file, read from one or written from nodes."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from . import _core
from ._common import FilePath, refusal
from .nodes import Node, Space, caller
from .phases import Phases

IN_MEMORY = "<model>"


class Model:
    """The outputs, all that they depend on, and the settings. Later changes to the nodes do not reach it.

    `outputs` is a node, a list of them, or a dict that names them. The settings are a model file's.
    """

    def __init__(
        self,
        outputs: Node | Sequence[Node] | Mapping[str, Node],
        *,
        phases: Literal["auto", "random", "hexagonal"] | Phases | None = None,
        dimensions: int | None = None,
        tolerance: float | None = None,
        least_support: float | None = None,
        steps_per_row: int | None = None,
        steps_per_query: int | None = None,
        seed: int | None = None,
    ) -> None:
        settings = {
            "phases": {"matrix": phases.matrix} if isinstance(phases, Phases) else phases,
            "dimensions": dimensions,
            "tolerance": tolerance,
            "least_support": least_support,
            "steps_per_row": steps_per_row,
            "steps_per_query": steps_per_query,
            "seed": seed,
        }
        document: dict[str, Any] = {"sspmap": 1} | {k: v for k, v in settings.items() if v is not None}
        roots = [outputs] if isinstance(outputs, Node) else outputs
        given = list(roots.values() if isinstance(roots, Mapping) else roots)
        nodes = _reachable(given)
        names = _name_nodes(nodes, roots if isinstance(roots, Mapping) else {})
        # The columns of a phase matrix follow the order of the spaces.
        first = phases.spaces if isinstance(phases, Phases) else ()
        spaces = _collect_spaces([first, *(node.fields for node in nodes)])
        document["spaces"] = {name: space.fields() for name, space in spaces.items()}
        document["nodes"] = {names[node]: {"op": node.op} | node.fields for node in nodes}
        document["outputs"] = given
        origins = {("spaces", name): space.origin for name, space in spaces.items()}
        origins |= {("nodes", names[node]): node.origin for node in nodes}
        self._write(document, names, origins)

    @classmethod
    def load(cls, file: FilePath) -> Model:
        """Reads a model file. Messages name its lines, as the command's do."""
        return cls.from_json(_core.read_model_file(file), file)

    @classmethod
    def from_json(cls, text: str | bytes, file: FilePath = IN_MEMORY) -> Model:
        """Takes the text of a model file. Paths in it are relative to `file`."""
        model = cls.__new__(cls)
        model._adopt(text.encode() if isinstance(text, str) else text, os.fspath(file), {}, [])
        return model

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Model:
        """Takes a model file's contents as dicts and lists."""
        model = cls.__new__(cls)
        model._write(document, {}, {})
        return model

    def to_dict(self) -> dict[str, Any]:
        """The model file's contents, without its comments."""
        return dict(_core.parse_json(self.text, self.file))

    def save(self, file: FilePath) -> None:
        """Writes the model file, which the command runs as it is."""
        _core.write_file(file, self.text)

    def name_of(self, node: Node | str) -> str:
        """What one of this model's nodes is called in it."""
        if isinstance(node, str):
            return node
        if node not in self._names:
            raise refusal(f"{node!r} is not part of this model", "use a node that an output depends on")
        return self._names[node]

    def locate(self, message: str) -> str:
        """Rewrites each place that a message names in the model as the line of Python that made it."""

        def origin(place: re.Match[str]) -> str:
            return self._origins[int(place[1]) - 1]

        return re.sub(rf"{IN_MEMORY}:(\d+)(:\d+)?", origin, message) if self._origins else message

    def __str__(self) -> str:
        return self.text.decode(errors="replace")

    def _adopt(self, text: bytes, file: str, names: Mapping[Node, str], origins: list[str]) -> None:
        self.text = text
        self.file = file
        self._names = names
        self._origins = origins  # for each line

    def _write(
        self, document: Mapping[str, Any], names: Mapping[Node, str], origins: Mapping[tuple[str, str], str]
    ) -> None:
        """Gives each space and node a line of its own, so that a line's number says what is at fault."""
        here = caller()

        def member(key: str, value: object, last: bool, origin: str) -> str:
            return f"{_to_json(key, names, origin)}: {_to_json(value, names, origin)}{'' if last else ','}"

        lines = [("{", here)]
        for index, (key, value) in enumerate(document.items(), 1):
            last = index == len(document)
            if key not in ("spaces", "nodes") or not isinstance(value, Mapping):
                lines.append(("  " + member(key, value, last, here), here))
                continue
            lines.append((f'  "{key}": {{', here))
            for count, (name, entry) in enumerate(value.items(), 1):
                origin = origins.get((key, name), here)
                lines.append(("    " + member(name, entry, count == len(value), origin), origin))
            lines.append(("  }" if last else "  },", here))
        lines.append(("}", here))
        text = "".join(line + "\n" for line, _ in lines).encode()
        self._adopt(text, IN_MEMORY, names, [origin for _, origin in lines] if origins else [])


def _to_json(value: object, names: Mapping[Node, str], origin: str) -> str:
    def plain(item: Any) -> object:
        if isinstance(item, Node | Space):
            return names[item] if isinstance(item, Node) else item.name
        if isinstance(item, Mapping):
            return {plain(key): plain(member) for key, member in item.items()}
        if isinstance(item, Sequence) and not isinstance(item, str):
            return [plain(member) for member in item]
        return np.asarray(item).tolist() if hasattr(item, "__array__") else item

    try:
        return json.dumps(plain(value), ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise refusal(f"a model cannot hold this: {error}", "give finite numbers and text", origin) from None


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    else:
        yield value


def _reachable(outputs: Sequence[Node]) -> list[Node]:
    """Operands come before their readers, except around a loop. Chains may be too long to recurse on."""
    for output in outputs:
        if not isinstance(output, Node):
            raise refusal(f"the output {output!r} is not a node", "give what an operator returned", caller())
    ordered: list[Node] = []
    seen: set[Node] = set()
    stack = [(node, False) for node in reversed(outputs)]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            ordered.append(node)
        elif node not in seen:
            seen.add(node)
            operands = [leaf for leaf in _leaves(node.fields) if isinstance(leaf, Node)]
            stack += [(node, True), *((operand, False) for operand in reversed(operands))]
    return ordered


def _name_nodes(nodes: Sequence[Node], outputs: Mapping[str, Node]) -> dict[Node, str]:
    """A node with no name takes its operator's: bind, bind_2, ..."""
    names = {node: name for name, node in outputs.items()}
    if len(names) < len(outputs):
        raise refusal("one node is given under two names", "list each output once", caller())
    taken: dict[str, Node] = {}
    for node in nodes:
        name = names.get(node, node.name)
        if name is not None and taken.setdefault(name, node) is not node:
            hint = f"rename this one, or the one from {taken[name].origin}"
            raise refusal(f'two nodes are called "{name}"', hint, node.origin)
        if name is not None:
            names[node] = name
    counts: Counter[str] = Counter()
    for node in nodes:
        while node not in names:
            counts[node.op] += 1
            name = node.op if counts[node.op] == 1 else f"{node.op}_{counts[node.op]}"
            if name not in taken:
                names[node] = name
    return names


def _collect_spaces(fields: object) -> dict[str, Space]:
    spaces: dict[str, Space] = {}
    for space in (leaf for leaf in _leaves(fields) if isinstance(leaf, Space)):
        first = spaces.setdefault(space.name, space)
        if first is not space and len({_to_json(s.fields(), {}, s.origin) for s in (first, space)}) > 1:
            hint = f"rename this one, or the one from {first.origin}"
            raise refusal(f'two different spaces are called "{space.name}"', hint, space.origin)
    return spaces
