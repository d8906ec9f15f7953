"""Cross-lingual summarization as a fairseq plugin.

The public Python interface is `Summarizer` and `InputError`. Importing the package is instant:
torch is loaded when `Summarizer` is first used.
"""

from typing import TYPE_CHECKING, Any

from fairseq_mixlingual.compat.user_dir import RegisteringPath
from fairseq_mixlingual.errors import InputError

if TYPE_CHECKING:
    from fairseq_mixlingual.summarizer import Summarizer

__version__ = "0.1.0"
__all__ = ["InputError", "Summarizer"]
__path__ = RegisteringPath(__path__)


def __getattr__(name: str) -> Any:
    if name == "Summarizer":
        from fairseq_mixlingual.summarizer import Summarizer

        return Summarizer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
