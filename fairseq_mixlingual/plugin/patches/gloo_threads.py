"""fairseq never closes its process group, so a rank on a CPU can abort as it exits.

One of gloo's threads frees the tensors of the last exchange, for which it needs the interpreter. If
that is shutting down by then, the process dies of SIGABRT, and a saved run seems to have crashed.
The threads are joined only when the last reference to their group goes.
"""

import atexit
import gc

from fairseq.distributed import LegacyDistributedDataParallel, utils
from torch import distributed


def _free_the_group() -> None:
    group = getattr(utils.get_global_group, "_global_group", None)
    if group is None or not distributed.is_initialized() or distributed.get_backend() != "gloo":
        return
    for model in gc.get_objects():  # a daemon thread may still hold one
        if type(model) is LegacyDistributedDataParallel:
            model.process_group = None
    del utils.get_global_group._global_group
    distributed.destroy_process_group(group)


def install() -> None:
    atexit.register(_free_the_group)
