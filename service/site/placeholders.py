"""`${NAME}` in a site file is that environment variable. `$${` is a literal `${`."""

import os
import re
from collections.abc import Callable
from typing import Any

from calibration.errors import UserError

_PLACEHOLDER = re.compile(r"\$\$\{|\$\{([^}]*)\}")


def expand(document: Any) -> Any:
    return _map_text(document, lambda text: _PLACEHOLDER.sub(_value, text))


def escape(document: Any) -> Any:
    """What to write so that `expand` gives the document back."""
    return _map_text(document, lambda text: text.replace("${", "$${"))


def _value(match: re.Match[str]) -> str:
    name = match[1]
    if name is None:
        return "${"
    if not name.isidentifier():
        raise UserError("${...} must hold a variable's name only; write $${ for a literal ${")
    if name not in os.environ:
        raise UserError(f"the environment variable {name} is not set, and ${{{name}}} needs it")
    return os.environ[name]


def _map_text(document: Any, change: Callable[[str], str]) -> Any:
    if isinstance(document, dict):
        return {key: _map_text(value, change) for key, value in document.items()}
    if isinstance(document, list | tuple):
        return [_map_text(value, change) for value in document]
    return change(document) if isinstance(document, str) else document
