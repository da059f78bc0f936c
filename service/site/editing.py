"""Changing one camera in the text of a site file, and leaving the rest as its author wrote it."""

import difflib
import io
import re
from collections.abc import Mapping
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from calibration.documents import text_yaml


def edit_camera(text: str, index: int, changes: Mapping[str, Any] | None) -> str:
    """Set keys of the camera at `index`, which is added if it is one past the last.

    A value of None removes that key, and `changes` of None removes the camera.
    """
    yaml = text_yaml("rt")
    yaml.preserve_quotes, yaml.width = True, 100_000
    dash = re.search(r"^( *)- ", text, re.MULTILINE)
    offset = len(dash[1]) if dash else 2
    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)

    document = yaml.load(text) or CommentedMap(version="1")
    if not document.get("cameras"):
        document["cameras"] = CommentedSeq()
    cameras = document["cameras"]
    if changes is None:
        del cameras[index]
        if not cameras:
            document["cameras"] = None
    else:
        if index == len(cameras):
            cameras.append(CommentedMap())
        _update(cameras[index], changes)
    yaml.dump(document, edited := io.StringIO())
    return _restore_comments(text, edited.getvalue())


def _update(camera: CommentedMap, changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if value is None and not camera.merge:  # an inherited key has to be overridden instead
            camera.pop(key, None)
        else:
            camera[key] = _node(value)


def _node(value: Any) -> Any:
    match value:
        case None:
            return None
        case str():
            return DoubleQuotedScalarString(value)
        case dict():
            return CommentedMap({key: _node(item) for key, item in value.items()})
        case list() | tuple():
            sequence = CommentedSeq(map(_node, value))
            sequence.fa.set_flow_style()
            return sequence
    return str(value).lower()


def _restore_comments(before: str, after: str) -> str:
    """ruamel hangs a comment on the value above it, and drops it when that value goes."""
    old, new = before.splitlines(), after.splitlines()
    kept = {line.strip() for line in new}
    lines: list[str] = []
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        lines += new[new_start:new_end]
        lines += [
            line
            for line in old[old_start:old_end]
            if line.lstrip().startswith("#") and line.strip() not in kept
        ]
    return "\n".join(lines) + "\n"
