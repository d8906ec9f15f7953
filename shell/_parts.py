"""The output of summarize_sharded.sh.

_parts.py folder OUTPUT ARGUMENT...      print the folder for this command's parts
_parts.py join OUTPUT FOLDER SHARDS      join the parts, if all are there
"""

import glob
import hashlib
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))  # python3 need not be the plugin's interpreter

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.overwriting import check_outputs


def name_folder(output: str, *words: str) -> int:
    """With other arguments, or a file among them that has changed, it is another."""
    values = [word.partition("=")[2] if word.startswith("--") else word for word in words]
    values = list(filter(None, values))  # as a path, a flag's lack of one is the working folder
    check_outputs(values, [Path(output)])
    files = [Path(name) for value in values for name in sorted(glob.glob(value) or [value])]
    files += [each for path in files if os.path.isdir(path) for each in sorted(path.rglob("*"))]
    own = os.path.abspath(output)
    read = (
        each for each in files if os.path.isfile(each) and not os.path.abspath(each).startswith(own)
    )
    job = [words, [(each.stat().st_size, int(each.stat().st_mtime)) for each in read]]
    print(f"{output}.parts/{hashlib.sha256(ascii(job).encode()).hexdigest()[:16]}")
    return 0


def join(output: str, folder: str, shards: str) -> int:
    """The status is the worst of the shards'. If two ranks join at once, both write the same."""
    numbers = range(1, int(shards) + 1)
    try:
        statuses = [Path(folder, f"status.{number}").read_text() for number in numbers]
        if not all(statuses):  # a rank is writing its own, and will join them
            return 0
        with atomic_write(output, "wb") as whole:
            for number in numbers:
                with open(Path(folder, f"{number}.{Path(output).name}"), "rb") as part:
                    shutil.copyfileobj(part, whole)
    except FileNotFoundError:  # a rank is still at work, or has joined them already
        return 0
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        Path(folder).parent.rmdir()
    return max(map(int, statuses))


if __name__ == "__main__":
    try:
        sys.exit(name_folder(*sys.argv[2:]) if sys.argv[1] == "folder" else join(*sys.argv[2:]))
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}")
