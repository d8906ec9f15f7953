"""Generate the built-in corpus: synthetic English and Chinese news, for every objective.

    python preprocess/synthetic.py runs/quickstart/text

An article states one event among background sentences, and its summary is the headline. No two
parts of the corpus share a headline, so a test article's facts are never seen in training. It shows
that a pipeline works; scores on it say nothing about real text.
"""

import random
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from _common import argument_parser, corpus_folder, run
from _news import BACKGROUND, CITIES, COMPANIES, DAYS, EVENTS, Phrase

from fairseq_mixlingual.errors import InputError

LANGS = ("en", "zh")
MOST_PAIRS = 20_000


class Story(NamedTuple):
    headline: dict[str, str]  # by language
    sentences: dict[str, list[str]]

    def article(self, lang: str) -> str:
        return (" " if lang == "en" else "").join(self.sentences[lang])


def stories(rng: random.Random) -> Iterator[Story]:
    """Each with facts of its own."""
    facts = list(product(EVENTS, COMPANIES, CITIES, range(10, 100)))
    rng.shuffle(facts)
    for event, company, city, number in facts:
        years = rng.randrange(2, 10)
        slots = {"company": company, "city": city, "day": rng.choice(DAYS)}
        slots |= {"number": (str(number),) * 2, "years": (str(years),) * 2}
        body = rng.sample(BACKGROUND, rng.randint(1, 2))
        body.insert(rng.randint(0, len(body)), rng.choice(event.reports))
        yield Story(
            {lang: fill(event.headline, slots, lang) for lang in LANGS},
            {lang: [fill(sentence, slots, lang) for sentence in body] for lang in LANGS},
        )


def fill(template: Phrase, slots: dict[str, Phrase], lang: str) -> str:
    side = LANGS.index(lang)
    return template[side].format(**{name: words[side] for name, words in slots.items()})


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument("--pairs", type=int, default=4000, metavar="N", help="in each corpus")
    parser.add_argument("--test", type=int, default=200, metavar="N", help="and as many valid")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not (0 < args.pairs <= MOST_PAIRS and 0 < args.test <= MOST_PAIRS):
        raise InputError(f"--pairs and --test must be from 1 to {MOST_PAIRS:,}")

    source = stories(random.Random(args.seed))
    held_out = {split: list(islice(source, args.test)) for split in ("test", "valid")}
    plain, translated, monolingual, crossed = (list(islice(source, args.pairs)) for _ in range(4))
    with corpus_folder(args.out, vocab_size=1500) as folder:
        for lang in LANGS:
            lines = ((line,) for story in plain for line in [*story.sentences[lang], ""])
            (train,) = folder.write([f"synthetic.{lang}.train"], lines)
            folder.add(name="synthetic", kind="monolingual", lang=lang, train=train)

        pairs = [[story.headline[lang] for lang in LANGS] for story in translated[::2]]
        pairs += [[story.article(lang) for lang in LANGS] for story in translated[1::2]]
        files = folder.write([f"synthetic.parallel.{lang}" for lang in LANGS], pairs)
        folder.add(name="synthetic", kind="parallel", langs=list(LANGS), train=files)

        for read, written in product(LANGS, repeat=2):
            splits = {"train": monolingual if read == written else crossed, **held_out}
            entry = {
                split: folder.write_pairs(
                    f"synthetic.{read}-{written}.{split}",
                    ((story.article(read), story.headline[written]) for story in part),
                )
                for split, part in splits.items()
            }
            folder.add(name="synthetic", kind="summaries", langs=[read, written], **entry)


if __name__ == "__main__":
    run(main)
