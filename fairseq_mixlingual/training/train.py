"""`train`, step by step: check, choose, prepare, run fairseq-train, keep the best, score it."""

import logging
import math
import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.saving import save_state
from fairseq_mixlingual.errors import InputError, naming_arguments
from fairseq_mixlingual.files.overwriting import check_outputs
from fairseq_mixlingual.preparation import pipeline
from fairseq_mixlingual.preparation.leakage import union
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.training import corpora as reading
from fairseq_mixlingual.training import trained_articles
from fairseq_mixlingual.training.fairseq_process import run_fairseq_train
from fairseq_mixlingual.training.machine import Machine
from fairseq_mixlingual.training.preparing import warn_of_machine_references
from fairseq_mixlingual.training.recipe import Recipe
from fairseq_mixlingual.training.run_folder import FAIRSEQ_LOCK, TRANSLATED, WRITTEN, RunFolder
from fairseq_mixlingual.training.run_scores import score_run
from fairseq_mixlingual.training.setting_up import Setup, set_up
from fairseq_mixlingual.training.starting_model import open_start
from fairseq_mixlingual.training.translation.further_pairs import translations, with_translated
from fairseq_mixlingual.training.translation.translators import Translators
from fairseq_mixlingual.vocabulary.framing import Route

logger = logging.getLogger(__name__)

Files = Sequence[Sequence[str | Path]]

USER_DIR = Path(__file__).absolute().parents[1]
OWN_FLAGS = ("--save-dir", "--no-save", "--disable-validation", "--checkpoint-suffix")


@naming_arguments()
def train(
    data: str | Path,
    run: str | Path,
    *,
    fields: Sequence[str] = (),
    source_lang: str | None = None,
    target_lang: str | None = None,
    start: str | Path | None = None,
    minutes: float = 30,
    valid: str | Path | Sequence[str | Path] = (),
    test: str | Path | Sequence[str | Path] = (),
    parallel: Files = (),
    monolingual: Files = (),
    summaries: Files = (),
    translator: str | Path | None = None,
    back_translator: str | Path | None = None,
    no_filter: bool = False,
    data_lang: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    fairseq_flags: Sequence[str] = (),
    dry_run: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Train a summarizer, and score it on held-out rows. Called again, it goes on where it stopped.

    Args:
        data: A CSV, TSV, JSONL or Parquet file of pairs, or a manifest (.yaml).
        run: The folder that gets model.pt, scores.json and report.html.
        fields: The article's field and the summary's.
        source_lang: The articles' language. A manifest with one direction needs neither language.
        target_lang: The summaries' language.
        start: A Hugging Face name, a folder, a checkpoint or "scratch". By default, a public model
            that covers the languages and fits the machine.
        minutes: The time to train for, validation included. Preparing and testing come on top.
        valid: Your own valid pairs: a table with the same `fields`, or `[articles, summaries]`.
        test: The same for testing. Without them, some of the pairs in `data` are held out.
        parallel: Translated text. An item is `[source_file, target_file]`, or `[table]` with the
            two language codes as its fields.
        monolingual: Plain text. An item is `[lang, file]`.
        summaries: Summaries within one language. An item is `[lang, articles, summaries]`, or
            `[lang, table]` with the same `fields`.
        translator: A model or a command, to make further pairs from all summaries within one
            language, as `mixlingual translate-corpus` does.
        back_translator: For the round-trip filter. By default, the same model.
        no_filter: Do not translate back.
        data_lang: The table's one language, if it has no cross-lingual pairs. The translator then
            makes all the pairs, those for testing too.
        format: Of `data`, if its name does not tell.
        encoding: Of the files, if it is not Unicode.
        fairseq_flags: Further words for fairseq-train. A flag among them replaces the chosen one.
        dry_run: Write nothing, and return only `command`.
        progress: Show a bar on standard error.

    Returns:
        What scores.json holds, where `systems` has what `score` gives for the model and for each
        baseline, and `verdict` says whether the model is `usable`, with a `reason`. It also has
        `command`, the words of the fairseq-train command.

    Raises:
        InputError: If a file or an argument is wrong, or the disk is too full.
    """
    _check_arguments(minutes, fields, fairseq_flags, [*parallel, *monolingual, *summaries])
    if not translator and (back_translator or no_filter or data_lang):
        raise InputError("--back-translator, --no-filter and --data-lang need a --translator")
    if translator and dry_run:
        raise InputError(
            "the command depends on the translations; for a --dry-run, make them first with "
            "`mixlingual translate-corpus`, and list them in a manifest"
        )
    folder, langs = RunFolder(Path(run)), (source_lang, target_lang)
    machine = Machine.here(cpu="--cpu" in fairseq_flags)
    request: dict[str, Any] = {
        "--from": start and str(start),
        "--minutes": minutes,
        "--translator": translator and str(translator),
        "fairseq flags": list(map(str, fairseq_flags)),
    }
    folder.resumable(request)  # a refusal comes before any long work
    if Path(data).suffix.lower() not in (".yaml", ".yml"):
        manifest = reading.from_table(Path(data), fields, langs, format, encoding, data_lang)
    elif fields or format or encoding or data_lang:
        raise InputError(
            f"{data} is a manifest, which has its own `fields`, `format`, `encoding` and languages"
        )
    else:
        manifest = reading.from_manifest(Path(data), langs, translating=bool(translator))
    manifest = reading.with_further_text(manifest, parallel, monolingual, summaries)
    own = {"valid": valid, "test": test}
    listed = {
        split: [each] if isinstance(each, str | Path) else each for split, each in own.items()
    }
    manifest = reading.with_own_splits(manifest, listed)
    inputs = [start, translator, back_translator, *manifest.files]
    check_outputs(inputs, folders=[folder / name for name in WRITTEN])
    route = reading.route_of(manifest)
    starting_model = cache(partial(open_start, request["--from"], route, machine))

    if translator:
        back, device = back_translator and str(back_translator), machine.device
        translators = Translators(str(translator), back or None, not no_filter, device=device)
        jobs = translations(manifest, route, translators)
        if "train" in manifest.entries[0].sources:  # its faults should not wait for the translator
            reading.read_corpora(manifest)
        if not folder.has_trained:
            starting_model()
        manifest = with_translated(manifest, jobs, folder / TRANSLATED, progress)
    corpora = reading.read_corpora(reading.with_main_pairs(manifest))
    request["data"] = [
        [*each.langs, *(source.fingerprint for source in each.sources.values())]
        for each in corpora.manifest.entries
    ]

    with ExitStack() as stack:
        # What a run has decided holds once it has trained. Until then, all is decided anew.
        setup = None
        if not ((stored := folder.resumable(request)) and folder.has_trained):
            setup = set_up(corpora, starting_model(), minutes, machine)
        starting_model.cache_clear()
        if not dry_run:
            stack.enter_context(folder.locked())
            if (stored := folder.resumable(request)) and folder.has_trained:  # by another command
                setup = None
        recipe = setup.recipe if setup else stored
        assert recipe
        command = _command(folder, recipe, fairseq_flags)
        if dry_run:
            return {"command": command}

        if not (folder / "model.pt").exists():
            folder.check_room(recipe.parameters)
        if setup:
            folder.begin(request, asdict(recipe))
            _prepare(setup, folder)
            del setup  # fairseq-train needs the memory
        manifest = folder.with_written_splits(corpora.manifest)
        if not (folder / "model.pt").exists():
            logger.info(f"running, with its log in {folder / 'train.log'}:\n{shlex.join(command)}")
            run_fairseq_train(
                command, folder / "train.log", minutes * 60, folder / FAIRSEQ_LOCK, progress
            )
            _keep_best(folder, recipe, manifest)
        if not (folder / "scores.json").exists():
            machine_made = _has_machine_made_test(corpora.manifest)
            score_run(folder, manifest, recipe, machine_made, machine.device, progress)
            folder.finish()
    return {**folder.scores(), "command": command}


def _check_arguments(
    minutes: float, fields: Sequence[str], flags: Sequence[str], further: Files
) -> None:
    if not 0 < minutes < math.inf:
        raise InputError(f"--minutes must be above 0, not {minutes}")
    for words in (fields, flags, *further):
        if isinstance(words, str | Path):
            raise InputError(
                f"{str(words)!r} stands where a list belongs; give its parts as a list"
            )
    if taken := [flag for flag in flags if str(flag).partition("=")[0] in OWN_FLAGS]:
        raise InputError(f"a run needs its checkpoints where it puts them; leave out {taken[0]}")


def _command(folder: RunFolder, recipe: Recipe, flags: Sequence[str]) -> list[str]:
    command = ["fairseq-train", str(folder / "data-bin"), "--user-dir", str(USER_DIR)]
    command += ["--save-dir", str(folder / "checkpoints")]
    command += [] if recipe.vocab_size else ["--finetune-from-model", str(folder / "start.pt")]
    return [*command, *recipe.flags, *map(str, flags)]


def _prepare(setup: Setup, folder: RunFolder) -> None:
    """Write the starting model, the text of the splits, and the data-bin."""
    if setup.start:
        listed = {trained_articles.KEY: trained_articles.to_store(setup.trained_articles)}
        save_state(setup.start.without_training_state() | listed, folder / "start.pt")
    warn_of_machine_references(setup.manifest)
    folder.write_splits(setup.manifest.entries[0].sources)
    manifest = folder.with_written_splits(setup.manifest)
    size = None if setup.start else manifest.vocab_size or setup.recipe.vocab_size
    manifest = replace(
        manifest, vocab_size=size, exact_size=False, vocabulary=str(folder / "start.pt")
    )
    # In one process: workers would start a calling script again, unless it guards against that.
    pipeline.prepare(manifest, folder / "data-bin", processes=1, start=setup.vocabulary)


def _has_machine_made_test(manifest: Manifest) -> bool:
    main = manifest.entries[0]
    return main.machine_made and manifest.written(main, "test") is None


def _keep_best(folder: RunFolder, recipe: Recipe, manifest: Manifest) -> None:
    """Without its optimizer, and set to summarize with no flags."""
    best, route = Checkpoint(folder / "checkpoints/checkpoint_best.pt"), reading.route_of(manifest)
    resolve = best.task.vocabulary.resolve_language
    main = Route(route.objective, resolve(route.source), resolve(route.target))
    best.task = replace(best.task, routes=[main], search={**best.task.search, **recipe.search})

    start = Checkpoint(folder / "start.pt") if (folder / "start.pt").exists() else None
    summaries = (each.sources.get("train") for each in manifest.entries if each.kind == "summaries")
    own = trained_articles.articles_of(filter(None, summaries))
    keys = trained_articles.to_store(union([own, trained_articles.trained_articles(start)]))
    save_state({**best.without_training_state(), trained_articles.KEY: keys}, folder / "model.pt")
