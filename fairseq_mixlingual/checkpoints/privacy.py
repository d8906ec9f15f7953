"""What a shared model must not tell: the folders and the hosts of the one who trained it."""

import re
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

# From a path's start to its last slash. A word may hold several, as in --data=/a/b:/c/d.
_FOLDERS = re.compile(r"(?<![^=:,])(?:/|~|\.\./)(?:[^:]*/)?(?=[^/])")
_ADDRESS = re.compile(r"\w+://.*")  # such as that of the first rank


def without_folders(value: Any) -> Any:
    """The same flags or records, with only the last name of each path."""
    if isinstance(value, str):
        return _FOLDERS.sub("", _ADDRESS.sub("", value))
    if isinstance(value, Namespace):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: without_folders(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(without_folders, value))
    return value
