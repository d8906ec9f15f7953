"""M2M-100 and NLLB. Their positions are sinusoids, of which padding gets none."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from fairseq_mixlingual.families.bart import Bart

if TYPE_CHECKING:
    from fairseq_mixlingual.runtime.blocks import Sinusoids


class M2M100(Bart):
    model_type, name = "m2m_100", "M2M-100 or NLLB"
    code_formats = ("__{}__", "{}")
    sentencepiece_files: ClassVar[Mapping[str, str]] = {"source": "sentencepiece.bpe.model"}
    ctranslate2_loader = "M2M100Loader"

    def positions(self, half: Any) -> "Sinusoids":
        from fairseq_mixlingual.runtime.blocks import Sinusoids

        return Sinusoids(half.embed_positions.embedding_dim, half.embed_positions.padding_idx)
