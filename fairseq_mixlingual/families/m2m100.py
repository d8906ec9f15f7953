"""M2M-100 and NLLB. Their positions are sinusoids, of which padding gets none."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from fairseq_mixlingual.families.bart import Bart

if TYPE_CHECKING:
    from torch import Tensor


class M2M100(Bart):
    model_type, name = "m2m_100", "M2M-100 or NLLB"
    code_formats = ("__{}__", "{}")
    sentencepiece_files: ClassVar[Mapping[str, str]] = {"source": "sentencepiece.bpe.model"}
    ctranslate2_loader = "M2M100Loader"

    def embedder(self, half: Any) -> Callable[["Tensor", slice], "Tensor"]:
        from fairseq_mixlingual.runtime.stacks import by_position

        table = half.embed_positions
        sinusoids = by_position(lambda rows: table.get_embedding(rows, table.embedding_dim))

        def embed(tokens: "Tensor", positions: slice) -> "Tensor":
            x, first = half.embed_tokens(tokens), table.padding_idx + 1
            rows = sinusoids(slice(first + positions.start, first + positions.stop)).to(x)
            return x + rows * (tokens != table.padding_idx)[..., None]

        return embed
