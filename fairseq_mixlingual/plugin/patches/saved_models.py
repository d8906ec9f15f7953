"""For a --path that is missing, damaged or foreign, fairseq prints a traceback that hides why."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint, allowing_flags, read_state
from fairseq_mixlingual.plugin.wrapping import is_ours, wrap


def _load(
    original: Callable[..., Any],
    filenames: Sequence[str],
    arg_overrides: Any = None,
    task: Any = None,
    strict: bool = True,
    suffix: str = "",
    *args: Any,
    **kwargs: Any,
) -> Any:
    arguments = filenames, arg_overrides, task, strict, suffix, *args
    if not is_ours(task or (arg_overrides or {}).get("task")):
        return original(*arguments, **kwargs)
    for name in filenames:
        path = name.replace(".pt", f"{suffix}.pt")
        if task:
            task.check_saved_model(Checkpoint(path))
        else:  # fairseq-validate
            read_state(Path(path))
    with allowing_flags():
        return original(*arguments, **kwargs)


def install() -> None:
    wrap(checkpoint_utils, "load_model_ensemble_and_task", _load)
