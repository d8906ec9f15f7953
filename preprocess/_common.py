"""What the scripts in this folder share: arguments, errors, and writing a corpus folder."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import yaml
from tqdm import tqdm

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.preparation.manifest import LANGUAGE, stored_code

_GENERATED = "# Written by a script in preprocess/, which replaces this file when it runs again.\n"


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def language(code: str) -> str:
    """An argparse type. The code becomes part of file names."""
    if not LANGUAGE.fullmatch(stored_code(code)):
        raise argparse.ArgumentTypeError(f"{code!r} is no language code, such as en or zh_TW")
    return stored_code(code)


def simplifier() -> Callable[[str], str]:
    """A function from traditional to simplified Chinese."""
    try:
        from opencc import OpenCC
    except ImportError:
        raise InputError("--simplified needs OpenCC; `pip install opencc`") from None
    return OpenCC("t2s").convert


def report(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def run(main: Callable[[], None]) -> None:
    """Call a script's `main`, and report bad input in one line."""
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {where}{error.strerror or error}")


class CorpusFolder:
    """Line-aligned text files and their manifest. Get one from `corpus_folder`."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.corpora: list[dict[str, Any]] = []
        self.lines: Counter[str] = Counter()
        self._stack = stack
        self._files: dict[str, IO[str]] = {}

    def write(self, names: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
        """Append each row's texts to the files `names`, one text a line, and return the names."""
        for name in names:
            if name not in self._files:
                self._files[name] = self._stack.enter_context(atomic_write(self.path / name))
        files = [self._files[name] for name in names]
        count = 0
        for row in rows:
            for file, text in zip(files, row, strict=True):
                file.write(" ".join(text.split()) + "\n")
            count += 1
        for file in files:
            file.flush()  # a full disk must show before any file is replaced
        self.lines.update(dict.fromkeys(names, count))
        return list(names)

    def write_pairs(self, stem: str, pairs: Iterable[Sequence[str]]) -> list[str]:
        return self.write([f"{stem}.source", f"{stem}.target"], pairs)

    def add(self, **entry: Any) -> None:
        """Add an entry to the manifest: `kind`, `lang` or `langs`, `train` and so on."""
        self.corpora.append(entry)


@contextmanager
def corpus_folder(path: Path, **settings: Any) -> Iterator[CorpusFolder]:
    """Write a folder with a `corpora.yaml`, which also gets `settings` such as `vocab_size`.

    No file appears or changes unless the block ends without an error, and the manifest comes last.
    """
    if path.is_file():
        raise InputError(f"{path} is a file; the last argument is the folder to write")
    manifest_path = path / "corpora.yaml"
    if manifest_path.exists() and not manifest_path.read_bytes().startswith(_GENERATED.encode()):
        raise InputError(f"{manifest_path} is not a script's, and would be lost; name a new folder")
    path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        manifest = stack.enter_context(atomic_write(manifest_path))
        folder = CorpusFolder(path, stack)
        yield folder
        for name, count in folder.lines.items():
            if not count:
                raise InputError(f"the input holds no text for {path / name}; check its files")
        langs = [lang for entry in folder.corpora for lang in entry.get("langs") or [entry["lang"]]]
        contents = {"languages": list(dict.fromkeys(langs)), **settings, "corpora": folder.corpora}
        manifest.write(_GENERATED)
        yaml.safe_dump(contents, manifest, sort_keys=False, default_flow_style=None)
    for name, count in folder.lines.items():
        report(f"{count:>12,} lines  {path / name}")
    report(f"wrote {manifest_path}")
