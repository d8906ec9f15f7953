"""What a model or a data-bin is, for `mixlingual inspect`."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fairseq_mixlingual.checkpoints.export_folder import read_folder
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.importing.opening import is_export, open_checkpoint
from fairseq_mixlingual.mixture.selection import Selection
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.vocabulary.framing import Route, framing_of
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


def describe(name: str) -> dict[str, Any]:
    if Path(name, "vocabulary.json").is_file():
        return _data_bin(DataBin.open(name).verified())
    if is_export(name):
        task, files = read_folder(Path(name))
        size = {"bytes": len(files["model.bin"])}
        return {
            "kind": "CTranslate2 export",
            "family": task.model_type(),
            **size,
            **_task(task),
        }
    checkpoint = open_checkpoint(name, encoders=True)
    return {
        "kind": "checkpoint" if Path(name).is_file() else "public model",
        "family": checkpoint.model_type,
        "arch": checkpoint.arch,
        "parameters": checkpoint.parameters,
        "shape": asdict(checkpoint.shape),
        "updates": checkpoint.updates,
        "resumable": "last_optimizer_state" in checkpoint.state,
        **_task(checkpoint.task),
    }


def _task(task: TaskState) -> dict[str, Any]:
    return {
        **_text(task.vocabulary, task.routes),
        "max_source_positions": task.max_source_positions,
        "search": dict(task.search),
        **{
            key: task.origin.get(own)
            for key, own in (("origin", "name"), ("revision",) * 2, ("licence",) * 2)
        },
        "command": shlex.join([Path(task.command[0]).name, *task.command[1:]])
        if task.command
        else None,
    }


def _data_bin(data: DataBin) -> dict[str, Any]:
    selection = Selection(data)
    routes = [route for name in OBJECTIVES for _, route in selection.routes(name, "train")]
    corpora = {
        str(corpus): {
            split: int((corpus.open(split)[0].sizes > 1).sum()) for split in corpus.splits
        }
        for corpus in data.corpora
    }
    return {
        "kind": "data-bin",
        **_text(data.vocabulary, list(dict.fromkeys(routes))),
        "corpora": corpora,
    }


def _text(vocabulary: Vocabulary, routes: Sequence[Route]) -> dict[str, Any]:
    own = vocabulary.conventions
    named = [route for route in routes if ANY not in route]
    return {
        "vocabulary": vocabulary.hash,
        "symbols": len(vocabulary),
        "languages": vocabulary.all_languages,
        "routes": list(map(str, routes)),
        "source_prefixes": {
            str(route): framing_of(vocabulary)(route).prefix if own else "" for route in named
        },
    }
