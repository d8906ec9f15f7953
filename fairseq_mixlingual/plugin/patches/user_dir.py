"""fairseq's --user-dir registers nothing if a program has imported the package already.

All it does then is to look for the folder in the package's `__path__`, so that look-up is the cue
to register. This module must not import fairseq: the package's `__init__` needs it.
"""

import importlib
import os


class RegisteringPath(list[str]):
    def __contains__(self, folder: object) -> bool:
        found = isinstance(folder, str) and os.path.realpath(folder) in map(os.path.realpath, self)
        if found:
            importlib.import_module("fairseq_mixlingual.tasks.register")
        return found
