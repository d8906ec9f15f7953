"""What the process that commands are forked from does first. Each would spend seconds on it."""

import gc
import logging
import warnings

import torch._dynamo  # noqa: F401
from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

logging.disable()
with warnings.catch_warnings():  # Hydra's parser learns as it goes, and is faster the second time
    warnings.simplefilter("ignore")
    convert_namespace_to_omegaconf(
        options.parse_args_and_arch(options.get_generation_parser(), ["-"])
    )
logging.disable(logging.NOTSET)
gc.freeze()
