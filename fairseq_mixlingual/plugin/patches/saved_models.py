"""For a --path that is missing, damaged or foreign, fairseq prints a traceback that hides why."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint, read_state
from fairseq_mixlingual.plugin.patches.wrapping import wrap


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
    for name in filenames:
        path = name.replace(".pt", f"{suffix}.pt")
        if hasattr(task, "check_saved_model"):
            task.check_saved_model(Checkpoint(path))
        elif task is None and (arg_overrides or {}).get("user_dir"):  # fairseq-validate
            read_state(Path(path))
    return original(filenames, arg_overrides, task, strict, suffix, *args, **kwargs)


def install() -> None:
    wrap(checkpoint_utils, "load_model_ensemble_and_task", _load)
