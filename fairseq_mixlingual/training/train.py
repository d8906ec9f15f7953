"""`train`, step by step: check, choose, prepare, pre-train, fine-tune, keep the best, score it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from fairseq_mixlingual.checkpoints.saving import save_state
from fairseq_mixlingual.errors import InputError, naming_arguments
from fairseq_mixlingual.evaluation.scoring.xlsum import XLSumRouge
from fairseq_mixlingual.files.overwriting import check_outputs
from fairseq_mixlingual.preparation import pipeline
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.training import corpora as reading
from fairseq_mixlingual.training import trained_articles
from fairseq_mixlingual.training.arguments import Arguments, Paths
from fairseq_mixlingual.training.further_text import with_further_text
from fairseq_mixlingual.training.machine import Machine
from fairseq_mixlingual.training.preparing import warn_of_machine_references
from fairseq_mixlingual.training.published import with_recipe
from fairseq_mixlingual.training.run_folder import LABELLED, TRANSLATED, WRITTEN, RunFolder
from fairseq_mixlingual.training.run_scores import score_run
from fairseq_mixlingual.training.setting_up import Setup, set_up
from fairseq_mixlingual.training.stages import Stages
from fairseq_mixlingual.training.starting_model import open_start
from fairseq_mixlingual.training.teaching import Teacher
from fairseq_mixlingual.training.translation.further_pairs import translations, with_translated
from fairseq_mixlingual.training.translation.translators import Translators


@naming_arguments()
def train(
    data: str | Path,
    run: str | Path,
    *,
    fields: Sequence[str] = (),
    field: str | None = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    recipe: str | Path | None = None,
    start: str | Path | None = None,
    minutes: float | None = None,
    pretrain_minutes: float | None = None,
    pretrain_objectives: str | None = None,
    valid: str | Path | Paths = (),
    test: str | Path | Paths = (),
    parallel: Sequence[Paths] = (),
    monolingual: Sequence[Paths] = (),
    summaries: Sequence[Paths] = (),
    dictionary: str | Path | Paths = (),
    teacher: str | Path | None = None,
    decoder_layers: int | None = None,
    translator: str | Path | None = None,
    back_translator: str | Path | None = None,
    no_filter: bool = False,
    data_lang: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    fairseq_flags: Sequence[str] = (),
    xlsum: bool = False,
    dry_run: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Train a summarizer, and score it on held-out rows. Called again, it goes on where it stopped.

    Args:
        data: A CSV, TSV, JSONL or Parquet file of pairs, or a manifest (.yaml).
        run: The folder that gets model.pt, scores.json and report.html.
        fields: The article's field and the summary's.
        field: With a `teacher`, the article's field in `data`, which then needs no summaries.
        source_lang: The articles' language. A manifest with one direction needs neither language.
        target_lang: The summaries' language.
        recipe: The name of a published recipe, or a YAML file like one. It gives the defaults.
        start: A Hugging Face name, a folder, a checkpoint or "scratch". By default, a public model
            that covers the languages and fits the machine.
        minutes: The time to train for, 30 by default. Preparing and testing come on top.
        pretrain_minutes: The time to pre-train on the further text for, before those `minutes`.
            By default, pre-training takes a share of them. With 0, that text joins the pairs.
        pretrain_objectives: Its objectives with their weights, as in "mt=6,ms=1".
        valid: Your own valid pairs: a table with the same `fields`, or `[articles, summaries]`.
        test: The same for testing. Without them, some of the pairs in `data` are held out.
        parallel: Translated text. An item is `[source_file, target_file]`, or `[table]` with the
            two language codes as its fields, or a list of .po or .tmx files.
        monolingual: Plain text. An item is `[lang, file]`.
        summaries: Summaries within one language. An item is `[lang, articles, summaries]`, or
            `[lang, table]` with the same `fields`.
        dictionary: A table of words with their translations, or CC-CEDICT; or several.
        teacher: A model, an endpoint or a command that writes the summaries of `data`.
        decoder_layers: Keep only so many of the starting model's decoder layers.
        translator: A model or a command, to make further pairs from all summaries within one
            language, as `mixlingual translate-corpus` does. With a `teacher`, it translates that
            model's summaries instead.
        back_translator: For the round-trip filter. By default, the same model.
        no_filter: Do not translate back.
        data_lang: The table's one language, if it has no cross-lingual pairs. The translator then
            makes all the pairs, those for testing too.
        format: Of `data`, if its name does not tell.
        encoding: Of the files, if it is not Unicode.
        fairseq_flags: Further words for fairseq-train. A flag among them replaces the chosen one.
        xlsum: Score with XL-Sum's ROUGE too, and choose the model's route by it.
        dry_run: Write nothing, and return only the two commands.
        progress: Show a bar on standard error.

    Returns:
        What scores.json holds, where `systems` has what `score` gives for the model and for each
        baseline, and `verdict` says whether the model is `usable`, with a `reason`. It also has
        `command`, the words of the fairseq-train command, and `pretraining_command` or None.

    Raises:
        InputError: If a file or an argument is wrong, or the disk is too full.
    """
    asked: dict[str, Any] = {
        "fields": fields,
        "article_field": field,
        "source_lang": source_lang,
        "target_lang": target_lang,
        "start": start and str(start),
        "minutes": minutes,
        "pretrain_minutes": pretrain_minutes,
        "pretrain_objectives": pretrain_objectives,
        "valid": _listed(valid),
        "test": _listed(test),
        "parallel": parallel,
        "monolingual": monolingual,
        "summaries": summaries,
        "dictionary": _listed(dictionary),
        "teacher": teacher and str(teacher),
        "decoder_layers": decoder_layers,
        "translator": translator and str(translator),
        "back_translator": back_translator and str(back_translator),
        "no_filter": no_filter or None,
        "data_lang": data_lang,
        "format": format,
        "encoding": encoding,
        "fairseq_flags": fairseq_flags,
        "xlsum": xlsum or None,
    }
    asked = {name: value for name, value in asked.items() if value is not None}
    asked = with_recipe(asked, recipe) if recipe else asked
    given = Arguments(Path(data), dry_run=dry_run, progress=progress, **asked)
    return _run(given, RunFolder(Path(run)))


def _listed(paths: str | Path | Paths) -> Paths:
    return [paths] if isinstance(paths, str | Path) else paths


def _run(given: Arguments, folder: RunFolder) -> dict[str, Any]:
    machine, request = Machine.here(cpu=given.has_flag("--cpu")), given.request
    folder.resumable(request)  # a refusal comes before any long work
    manifest = _manifest_of(given)
    models = given.start, given.teacher, given.translator, given.back_translator
    check_outputs([*models, *manifest.files], folders=[folder / name for name in WRITTEN])
    route = reading.route_of(manifest)
    if given.xlsum:
        XLSumRouge(route.target)  # a library that it lacks is named now
    starting_model = cache(partial(open_start, given.start, route, machine, given.decoder_layers))

    def check_start() -> None:
        if not folder.has_trained:
            starting_model()

    teacher = Teacher(given, route, folder / LABELLED, machine.device) if given.teacher else None
    if teacher:
        manifest = teacher.with_labels(manifest, check_start)
    elif given.translator:
        manifest = _with_translations(manifest, given, folder, machine, check_start)
    corpora = reading.read_corpora(reading.with_main_pairs(manifest))
    request["data"] = [
        [*each.langs, *(source.fingerprint for source in each.sources.values())]
        for each in corpora.manifest.entries
    ]

    with ExitStack() as stack:
        # What a run has decided holds once it has trained. Until then, all is decided anew.
        setup = None
        if not ((stored := folder.resumable(request)) and folder.has_trained):
            setup = set_up(corpora, starting_model(), given, machine)
        starting_model.cache_clear()
        if not given.dry_run:
            stack.enter_context(folder.locked())
            if (stored := folder.resumable(request)) and folder.has_trained:  # by another command
                setup = None
        recipe = setup.recipe if setup else stored
        assert recipe
        stages = Stages(folder, recipe, given)
        commands = {"command": stages.command, "pretraining_command": stages.pretraining_command}
        if given.dry_run:
            return commands

        if not (folder / "model.pt").exists():
            folder.check_room(recipe.parameters)
        if setup:
            folder.begin(request, asdict(recipe))
            _prepare(setup, folder)
            del setup  # fairseq-train needs the memory
        manifest = folder.with_written_splits(corpora.manifest)
        stages.run(manifest, machine.device)
        if not (folder / "scores.json").exists():
            machine_made = _has_machine_made_test(corpora.manifest)
            score_run(folder, manifest, recipe, given, machine_made, teacher, machine.device)
            folder.finish()
    return folder.scores() | commands


def _manifest_of(given: Arguments) -> Manifest:
    """Its first entry is for the pairs, which a teacher or a translator may have yet to make."""
    fields, encoding = given.fields, given.encoding
    if given.teacher:
        manifest = reading.for_a_teacher(given.data, given.langs)
    elif not given.names_a_manifest:
        table = given.data, fields, given.langs, given.format, encoding
        manifest = reading.from_table(*table, given.data_lang)
    elif (fields and not given.has_further_tables) or given.format or encoding or given.data_lang:
        raise InputError(
            f"{given.data} is a manifest, which has its own `fields`, `format`, `encoding` and "
            "languages"
        )
    else:
        manifest = reading.from_manifest(given.data, given.langs, bool(given.translator))
        first = next(source for entry in manifest.entries for source in entry.sources.values())
        fields, encoding = fields or first.fields, first.encoding
    manifest = with_further_text(manifest, given, fields, encoding)
    own = {"valid": given.valid, "test": given.test}
    return reading.with_own_splits(manifest, own, fields, encoding)


def _with_translations(
    manifest: Manifest,
    given: Arguments,
    folder: RunFolder,
    machine: Machine,
    check_start: Callable[[], None],
) -> Manifest:
    assert given.translator
    names = given.translator, given.back_translator
    translators = Translators(*names, not given.no_filter, device=machine.device)
    jobs = translations(manifest, reading.route_of(manifest), translators)
    if "train" in manifest.entries[0].sources:  # its faults should not wait for the translator
        reading.read_corpora(manifest)
    check_start()
    return with_translated(manifest, jobs, folder / TRANSLATED, given.progress)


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
