"""What all encoder-decoders from transformers share."""

import json
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.families.family import Family
from fairseq_mixlingual.models.transformers_library import import_transformers
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.vocabulary.conventions import SOURCE
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.public_tokenizers import PublicTokenizer
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

if TYPE_CHECKING:
    from torch import Tensor

    from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
    from fairseq_mixlingual.models.network import Network
    from fairseq_mixlingual.runtime.context import DecoderContext
    from fairseq_mixlingual.runtime.kernels import Kernels
    from fairseq_mixlingual.runtime.stacks import Stack
    from fairseq_mixlingual.search.beam_search import Decoder

logger = logging.getLogger(__name__)

LANGUAGE_CODE = r"([a-z]{2,3}(?:_[A-Za-z]{2,4})*)"
MOST_POSITIONS = 2**31


class Pretraining(NamedTuple):
    """What the published weights do."""

    objective: str  # the one that needs no instruction
    routes: Sequence[Route]
    sources: Sequence[str] = ()  # the languages of that objective; none stands for any
    targets: Sequence[str] = ()


class Published(NamedTuple):
    """What a model's own files tell."""

    config: Mapping[str, Any]
    tokenizer: Any
    codes: Sequence[str]  # the languages that it has a symbol for
    is_summarizer: bool  # by its name or its card


SUMMARIZES_ANY_LANGUAGE = Pretraining("ms", [Route("ms", ANY, ANY)])
SUMMARIZES_ACROSS_LANGUAGES = Pretraining("cls", [Route("cls", ANY, ANY), Route("ms", ANY, ANY)])
TRANSLATES = Pretraining("mt", [Route("mt", ANY, ANY)])


class PublicFamily(Family):
    search = SearchSettings(beam=1, min_len=0).changed(
        library="transformers", early_stopping=False, at_max_len="cut"
    )
    pretrained_on: ClassVar[Pretraining] = SUMMARIZES_ANY_LANGUAGE
    code_formats: ClassVar[Sequence[str]] = ()  # the ways in which its tokenizers spell a language
    sentencepiece_files: ClassVar[Mapping[str, str]] = {}  # by side, if it has no tokenizer.json
    starts_with_code: ClassVar[bool] = False  # its decoder, if a source ends with its own code
    usual_positions: ClassVar[int] = 512  # if neither a table nor its tokenizer sets a limit

    def pretraining(self, model: Published) -> Pretraining:
        """For a model that the catalogue lacks. It gets no instruction that it may not know."""
        if model.codes:
            return SUMMARIZES_ACROSS_LANGUAGES if model.is_summarizer else TRANSLATES
        return self.pretrained_on

    def start_symbols(self, config: Mapping[str, Any]) -> dict[str, str]:
        """For each language, the decoder's first token, if the configuration lists them."""
        return {}

    def check_logits(self, checkpoint: "Checkpoint") -> None:
        """Refuse a model that our search would not run as transformers does."""

    def published_positions(self, vocabulary: Vocabulary, position_rows: int) -> int:
        """How much it read before any training here."""
        assert vocabulary.public_tokenizer
        config = json.loads(vocabulary.public_tokenizer.files["tokenizer_config.json"])
        limit = min(position_rows, config.get("model_max_length") or MOST_POSITIONS)
        return int(limit) if limit < MOST_POSITIONS else self.usual_positions

    def training_lengths(
        self, shape: Any, task: TaskState, source: int, target: int
    ) -> tuple[int, int]:
        published = self.published_positions(task.vocabulary, task.position_rows("encoder"))
        return max(task.max_source_positions, published), target

    def build(self, shape: Any, task: TaskState) -> "Network":
        from fairseq_mixlingual.models.pretrained import Pretrained

        assert task.network
        return Pretrained(task.network, task.vocabulary)

    def packed_stack(self, half: Any, kernels: "Kernels") -> "Stack":
        """The encoder or the decoder in our faster form. A family need not have one."""
        raise NotImplementedError

    def packed_stacks(self, network: Any, kernels: "Kernels") -> Sequence["Stack"]:
        from fairseq_mixlingual.runtime.prepared import Prepared

        if isinstance(network, Prepared):
            return network.parts.stacks
        return [self.packed_stack(half, kernels) for half in network.halves]

    def runs_packed(self, network: Any, vocabulary: Vocabulary) -> bool:
        """Whether the packed layers agree with transformers' own on a few tokens."""
        from fairseq_mixlingual.runtime.packed_decoder import PackedDecoder
        from fairseq_mixlingual.runtime.plain_decoder import agrees_with_plain

        if network.runs_packed is None:
            packed = partial(PackedDecoder, self.packed_stacks)
            network.runs_packed = agrees_with_plain(packed, network, vocabulary)
            if not network.runs_packed:
                logger.info(f"this {self.name} runs through transformers' layers, which is slower")
        return bool(network.runs_packed)

    def shares_steps(self, network: Any, vocabulary: Vocabulary) -> bool:
        return self.runs_packed(network, vocabulary)

    def decoder(self, network: Any, src_tokens: "Tensor", context: "DecoderContext") -> "Decoder":
        from fairseq_mixlingual.runtime.packed_decoder import PackedDecoder
        from fairseq_mixlingual.runtime.plain_decoder import PlainDecoder

        if self.runs_packed(network, context.vocabulary):
            return PackedDecoder(self.packed_stacks, network, src_tokens, context)
        return PlainDecoder(network, src_tokens, context)

    def transformers_network(self, network: Any, task: TaskState) -> Any:
        return network.network

    def transformers_tokenizer(self, task: TaskState, route: Route | None, folder: Path) -> Any:
        vocabulary, own = task.vocabulary, task.vocabulary.conventions
        assert own and vocabulary.public_tokenizer
        for name, data in vocabulary.public_tokenizer.files.items():
            (folder / name).write_bytes(data)
        tokenizer = import_transformers().AutoTokenizer.from_pretrained(folder)
        if len(vocabulary) > vocabulary.sizes[0]:  # rows without a token come before the added ones
            own_tokens = cast(PublicTokenizer, vocabulary.segmenters[0]).stored["tokens"]
            first = 1 + max(row for row, token in enumerate(own_tokens) if token)
            added = [
                each for each in vocabulary.symbols[first:] if each not in vocabulary.added_pieces
            ]
            tokenizer.add_special_tokens(
                {"extra_special_tokens": added}, replace_extra_special_tokens=False
            )
        if route and SOURCE in own.before + own.after:
            code = match_language(route.source, own.codes)
            if not code and hasattr(tokenizer, "lang_token_to_id"):
                raise InputError(
                    "M2M-100's tokenizer takes no new source language; use the checkpoint"
                )
            tokenizer.src_lang = code or route.source
        return tokenizer


def converted(loader: str, network: Any) -> Any:
    """The specification that this loader of CTranslate2's `TransformersConverter` makes."""
    loaders = import_extra("ctranslate2.converters.transformers", "export")
    try:
        return getattr(loaders, loader)().get_model_spec(network.network)
    except KeyError as error:
        raise InputError(
            f"CTranslate2 lacks this model's activation, {error}; use the checkpoint"
        ) from None
