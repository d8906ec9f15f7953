"""`prepare`, step by step: scan, plan, learn a vocabulary, encode what changed, swap it in."""

import logging
from pathlib import Path

from fairseq_mixlingual.databin.data_bin import WORK
from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.files.atomic import keep_permissions
from fairseq_mixlingual.files.overwriting import check_outputs
from fairseq_mixlingual.preparation import coverage, folders
from fairseq_mixlingual.preparation.add_language import respelled, with_language, with_symbols_for
from fairseq_mixlingual.preparation.encoder import Encoder
from fairseq_mixlingual.preparation.manifest import SPLITS, Manifest
from fairseq_mixlingual.preparation.new_pieces import with_pieces_for
from fairseq_mixlingual.preparation.plan import Plan, plan_corpora
from fairseq_mixlingual.preparation.segmenter import sample_text, suitable_size, train_segmenter
from fairseq_mixlingual.preparation.workers import Workers
from fairseq_mixlingual.preparation.writer import set_weight, write_corpus
from fairseq_mixlingual.vocabulary.added_pieces import can_extend
from fairseq_mixlingual.vocabulary.symbols import control_symbols
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

DEFAULT_VOCAB_SIZE = 33_000
VOCABULARY_FILES = ("dict.txt", "vocabulary.json")  # the second marks a data-bin, so it comes last
NOTES = {
    "empty": "empty pairs dropped",
    "leaks": "leaks of valid or test text removed",
    "near copies": "near copies of valid or test text removed",
    "leaks kept": "leaks of valid or test text kept",
    "generic": "kept although a generic summary matches valid or test",
    "copies": "copies of drawn valid text removed",
}


def prepare(
    manifest: Manifest,
    data_bin: Path,
    processes: int | None,
    keep_leaks: bool = False,
    start: Vocabulary | None = None,
) -> None:
    """`start` is the vocabulary of a model to go on from. Without one, pieces are learnt."""
    if start and not start.segmenters[0].lossless:
        import_extra("tokenizers", "unilm")  # now, rather than after all the text has been read
    if start and start.public_tokenizer and not can_extend(start.public_tokenizer):
        coverage.check_first_rows(manifest, start)
    with folders.locked(data_bin):
        vocabulary = kept = _kept_vocabulary(manifest, data_bin, start)
        if start and not vocabulary:
            vocabulary = _extended(start, manifest, data_bin, processes)
        if vocabulary:
            manifest = respelled(manifest, vocabulary)
        wanted = [entry.within(data_bin) for entry in manifest.entries]
        others = [corpus for corpus in folders.corpora_in(data_bin) if corpus not in wanted]
        obsolete = [corpus for corpus in others if folders.is_ours(corpus)]
        for corpus in [*wanted, *obsolete]:
            folders.check_replaceable(corpus)
        replaced = [data_bin / WORK, *(corpus.folder for corpus in [*wanted, *obsolete])]
        check_outputs(manifest.files, [data_bin / name for name in VOCABULARY_FILES], replaced)

        plans = plan_corpora(manifest, data_bin, processes, keep_leaks)
        if vocabulary is None:
            vocabulary = _new_vocabulary(manifest, plans)
        elif vocabulary.public_tokenizer:
            vocabulary = kept or with_pieces_for(vocabulary, plans)
            coverage.check_first_rows(manifest, vocabulary)
        _save(vocabulary, data_bin)

        staging, staged = data_bin / WORK / "staged", []
        with Workers(Encoder(vocabulary).encode_rows, processes) as workers:
            for plan, corpus in zip(plans, wanted, strict=True):
                draft = plan.entry.within(staging)
                if folders.is_current(corpus, plan, vocabulary):
                    state = "up to date"
                    if corpus.weight != plan.entry.weight:
                        folders.copy(corpus, draft)
                        set_weight(draft, plan.entry.weight)
                        staged.append(draft)
                elif folders.is_current(draft, plan, vocabulary):
                    state = "finished by an earlier run"
                    set_weight(draft, plan.entry.weight)
                    staged.append(draft)
                else:
                    state = "encoded"
                    folders.begin(draft)
                    write_corpus(plan, draft, vocabulary, workers)
                    staged.append(draft)
                logger.info("%s: %s; %s", corpus, state, _describe(plan))
        if not vocabulary.segmenters[0].lossless:
            drafts = {str(draft): draft for draft in staged}
            for corpus in wanted:
                coverage.check_shards(drafts.get(str(corpus), corpus), vocabulary)
        folders.publish(data_bin, staging, staged, obsolete)

    for corpus in others:
        if corpus in obsolete:
            logger.info("%s: deleted, since %s no longer lists it", corpus, manifest.path)
        else:
            logger.warning("warning: %s is not in the manifest; not checked for leaks", corpus)
    logger.info("%s is ready: vocabulary %s, %s pieces", data_bin, vocabulary.hash, len(vocabulary))


def _kept_vocabulary(
    manifest: Manifest, data_bin: Path, start: Vocabulary | None
) -> Vocabulary | None:
    """The vocabulary of an earlier run. It never changes, since checkpoints depend on it."""
    if not (data_bin / "vocabulary.json").exists():
        if (data_bin / "dict.txt").exists() and not (data_bin / WORK / "keys").exists():
            raise InputError(f"{data_bin} has a dict.txt that is not ours; prepare another folder")
        return None
    vocabulary = Vocabulary.load(data_bin)
    if start and vocabulary.rows_in(start) is None:
        raise InputError(
            f"{manifest.path} asks for the vocabulary of {manifest.vocabulary}, but {data_bin} "
            "keeps the one that it has; prepare a new folder"
        )
    model = "BERT" if vocabulary.wordpieces else "model"
    if manifest.vocab_size and not vocabulary.segmenters[0].lossless:
        raise InputError(
            f"{manifest.path} sets `vocab_size`, but {data_bin} keeps the {model} vocabulary that "
            f"it has; name that {model} under `vocabulary`, or prepare a new folder"
        )
    if manifest.vocab_size not in (None, *vocabulary.sizes):
        raise InputError(
            f"{manifest.path} asks for {manifest.vocab_size} pieces, but {data_bin} keeps the "
            f"vocabulary that it has; set `vocab_size: {vocabulary.sizes[0]}`, "
            "or prepare a new folder"
        )
    for lang in respelled(manifest, vocabulary).languages:
        if lang not in vocabulary.languages:
            raise InputError(
                f"the vocabulary of {data_bin} lacks {lang}; run `mixlingual add-language "
                f"{manifest.path} {data_bin} --lang {lang}`, or prepare a new folder"
            )
    return vocabulary


def _extended(
    start: Vocabulary, manifest: Manifest, data_bin: Path, processes: int | None
) -> Vocabulary:
    """A model's vocabulary with the manifest's languages, as `add-language` would add them."""
    languages = respelled(manifest, start).languages
    if start.public_tokenizer:
        return with_symbols_for(start, languages)
    for lang in languages:
        if lang not in start.languages:
            start = with_language(start, manifest, data_bin, lang, None, processes)
    return start


def _new_vocabulary(manifest: Manifest, plans: list[Plan]) -> Vocabulary:
    languages, size = manifest.languages, manifest.vocab_size or DEFAULT_VOCAB_SIZE
    sample = sample_text(plans, languages)
    segmenter = train_segmenter(sample, languages, size, control_symbols(len(languages)))
    if not manifest.exact_size:
        return Vocabulary([segmenter])
    if (possible := len(segmenter.pieces)) != size:
        fault, bound = ("large", "or less") if possible < size else ("small", "or more")
        raise InputError(
            f"{manifest.path}: {size} pieces is too {fault} a vocabulary for this text; "
            f"set `vocab_size: {possible}` {bound}"
        )
    text = sum(sum(plan.scans["train"].text_bytes) for plan in plans if "train" in plan.scans)
    if size > (suited := suitable_size(text)):
        logger.warning(
            f"warning: {size:,} pieces are too many to learn from {text:,} bytes of text; set "
            f"`vocab_size: {suited}` in {manifest.path} and prepare a new folder, or start from a "
            "public model with --vocabulary"
        )
    return Vocabulary([segmenter])


def _save(vocabulary: Vocabulary, data_bin: Path) -> None:
    """Files that are right already keep their dates, for the sake of make and rsync."""
    vocabulary.save(data_bin / WORK)
    for name in VOCABULARY_FILES:
        fresh, present = data_bin / WORK / name, data_bin / name
        if not present.exists() or present.read_bytes() != fresh.read_bytes():
            keep_permissions(present, fresh)
            fresh.replace(present)
        fresh.unlink(missing_ok=True)


def _describe(plan: Plan) -> str:
    splits = (
        f"{plan.counts[split]:,} {split}" + ("" if split in plan.scans else " (drawn from train)")
        for split in SPLITS
        if split in plan.rows
    )
    notes = (f"{note}: {plan.counts[key]:,}" for key, note in NOTES.items() if plan.counts.get(key))
    return "; ".join([", ".join(splits), *notes])
