"""Made-up corpora and their manifests, for the tests of prepare/ and store/."""

import json
import random
import shutil

import pytest
from commands import mixlingual

from fairseq_mixlingual.databin.corpus import Corpus
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

SYLLABLES = {
    "en": [a + b for a in "bdfklmnprst" for b in "aeiou"],
    "de": [a + b for a in ("sch", "pf", "z", "w") for b in ("ä", "ö", "ü", "ei")],
    "zh": [chr(0x4E00 + 7 * number) for number in range(60)],
}


class Project:
    """A folder with text files, a manifest and a data-bin."""

    def __init__(self, folder):
        self.folder, self.data_bin = folder, folder / "data-bin"
        self.manifest = folder / "corpora.yaml"

    @staticmethod
    def sentences(lang, count, seed=0):
        """Distinct, made-up sentences."""
        rng = random.Random(f"{lang} {seed}")
        space, stop = ("", "。") if lang == "zh" else (" ", ".")
        words = ("".join(rng.choices(SYLLABLES[lang], k=2)) for _ in range(count * 8))
        return [space.join(eight) + stop for eight in zip(*[words] * 8, strict=True)]

    def write(self, name, lines):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(f"{line}\n" for line in lines).encode())
        return name

    def monolingual(self, name, lang="en", **splits):
        files = {key: self.write(f"{name}.{key}.{lang}", lines) for key, lines in splits.items()}
        return {"kind": "monolingual", "lang": lang, "name": name, **files}

    def pairs(self, name, kind="parallel", langs=("en", "zh"), **splits):
        files = {
            split: [self.write(f"{name}.{split}.{n}", [row[n] for row in rows]) for n in (0, 1)]
            for split, rows in splits.items()
        }
        return {"kind": kind, "langs": list(langs), "name": name, **files}

    def news(self, count, seed=0):
        return list(zip(*(self.sentences(lang, count, seed) for lang in ("en", "zh")), strict=True))

    def list(self, *corpora, **settings):
        manifest = {"languages": ["en", "zh"], "vocab_size": 700, "corpora": corpora, **settings}
        if "vocabulary" in settings:
            del manifest["vocab_size"]
        self.manifest.write_text(json.dumps(manifest, ensure_ascii=False), encoding="utf-8")

    def run(self, *flags, check=True):
        return mixlingual("prepare", self.manifest, self.data_bin, *flags, check=check)

    def prepare(self, *corpora, check=True, **settings):
        self.list(*corpora, **settings)
        return self.run(check=check)

    @property
    def vocabulary(self):
        return Vocabulary.load(self.data_bin)

    def read(self, corpus, split="train"):
        """The text of a split: lines, or pairs of lines."""
        decode = self.vocabulary.decode
        shards = Corpus(self.data_bin / corpus).open(split)
        sides = [[decode(shard[i]) for i in range(len(shard))] for shard in shards]
        return sides[0] if len(sides) == 1 else list(zip(*sides, strict=True))

    def files(self, under=""):
        """What a reader sees. A file that was written again has another date or inode."""
        paths = (self.data_bin / under).rglob("*")
        return {
            path: (path.stat().st_mtime_ns, path.stat().st_ino)
            for path in paths
            if path.is_file() and ".prepare" not in path.parts
        }


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A prepared project, not to be changed."""
    project = Project(tmp_path_factory.mktemp("base"))
    project.prepare(project.pairs("news", train=project.news(300, "base")))
    return project


@pytest.fixture
def project(empty, base):
    """A project with a vocabulary and no corpora."""
    empty.data_bin.mkdir()
    for name in ("vocabulary.json", "dict.txt"):
        shutil.copy(base.data_bin / name, empty.data_bin)
    return empty
