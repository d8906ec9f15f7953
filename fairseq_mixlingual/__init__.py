"""Cross-lingual summarization as a fairseq plugin."""

from fairseq_mixlingual.errors import InputError

__version__ = "0.1.0"
__all__ = ["InputError"]
