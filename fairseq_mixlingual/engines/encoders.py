"""The networks behind BERTScore, LaSE, evidence across languages and the check of support."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.importing import hub
from fairseq_mixlingual.models.gpu import without_cudnn_attention
from fairseq_mixlingual.models.transformers_library import import_transformers

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]  # (count, width), each of length 1

BATCH = 32
ENTAILED = ("entailment", "entailed", "supported", "consistent")
LONGEST = 512  # tokens, for a tokenizer that states no limit


class TokenEncoder:
    """The states of an encoder's tokens after one of its layers."""

    def __init__(self, model: str, layer: int, device: str | None) -> None:
        transformers, self.name = import_transformers(), _described(model)
        with _loading(model) as (name, options):
            config = transformers.AutoConfig.from_pretrained(name, **options)
            if config.is_encoder_decoder:
                raise InputError(f"{model} has a decoder; name an encoder, such as a BERT")
            if not 1 <= layer <= config.num_hidden_layers:
                raise InputError(
                    f"--bertscore-layer must be from 1 to {config.num_hidden_layers} for {model}"
                )
            config.num_hidden_layers = layer
            network, found = transformers.AutoModel.from_pretrained(
                name, config=config, dtype=torch.float32, output_loading_info=True, **options
            )
            # The first word must be split like any other, as in the metric's own library.
            options |= {"add_prefix_space": True} if config.model_type == "roberta" else {}
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        if missing := sorted(key for key in found["missing_keys"] if "pooler" not in key):
            raise InputError(f"{model} lacks the weight {missing[0]}; name another encoder")
        self._network = network.to(_device(device)).eval()
        stated = self._tokenizer.model_max_length
        self.room = min(stated, LONGEST) if stated > 1_000_000 else stated
        self.truncated = 0

    @torch.inference_mode()
    @without_cudnn_attention()
    def __call__(self, texts: Sequence[str]) -> list[tuple[Vectors, NDArray[np.bool_]]]:
        """For each text, its tokens' states, and which of those are not [CLS] or [SEP]."""
        found = {}
        order = sorted(set(texts), key=lambda text: (len(text), text))
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            inputs = self._tokenizer(
                [text.strip() for text in batch],
                padding=True,
                truncation=True,
                max_length=self.room,
                split_special_tokens=True,
                return_special_tokens_mask=True,
                return_tensors="pt",
            )
            own, present = inputs.pop("special_tokens_mask") == 0, inputs["attention_mask"] == 1
            states = self._network(**inputs.to(self._network.device)).last_hidden_state
            states = torch.nn.functional.normalize(states, dim=-1).cpu()
            self.truncated += int((present.sum(1) == self.room).sum())
            for row, text in enumerate(batch):
                found[text] = states[row, present[row]].numpy(), own[row, present[row]].numpy()
        return [found[text] for text in texts]


class SentenceEncoder:
    """One vector for a whole text, pooled as the model's own files say."""

    def __init__(self, model: str, device: str | None) -> None:
        import_transformers()
        library, self.name = import_extra("sentence_transformers", "pretrained"), _described(model)
        with _loading(model) as (name, options):
            self._network = library.SentenceTransformer(name, device=_device(device), **options)
        self.room, self.truncated = self._network.max_seq_length, 0

    def __call__(self, texts: Sequence[str]) -> Vectors:
        sizes = map(len, self._network.tokenizer(list(texts), verbose=False)["input_ids"])
        self.truncated += sum(size > self.room for size in sizes)
        return self._network.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


class EntailmentModel:
    """A classifier of a premise and a hypothesis, one of whose labels is entailment."""

    def __init__(self, model: str, device: str | None) -> None:
        transformers, self.name = import_transformers(), _described(model)
        with _loading(model) as (name, options):
            config = transformers.AutoConfig.from_pretrained(name, **options)
            labels = [n for n, label in config.id2label.items() if str(label).lower() in ENTAILED]
            if len(labels) != 1 or config.num_labels < 2:
                raise InputError(
                    f"{model} has no label called entailment; give --checker a model that was "
                    "trained for NLI, such as facebook/bart-large-mnli"
                )
            network = transformers.AutoModelForSequenceClassification.from_pretrained(
                name, dtype=torch.float32, **options
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        self._network, self._label = network.to(_device(device)).eval(), labels[0]
        self._longest = min(self._tokenizer.model_max_length, LONGEST)

    @torch.inference_mode()
    @without_cudnn_attention()
    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The probability that each premise entails its hypothesis."""
        found: dict[tuple[str, str], float] = {}
        order = sorted(set(pairs), key=lambda pair: (len(pair[0] + pair[1]), pair))
        size = BATCH if self._network.device.type == "cuda" else 4  # a CPU pays for padding
        for start in range(0, len(order), size):
            batch = order[start : start + size]
            inputs = self._tokenizer(
                *map(list, zip(*batch, strict=True)),
                padding=True,
                truncation=True,
                max_length=self._longest,
                split_special_tokens=True,
                return_tensors="pt",
            )
            logits = self._network(**inputs.to(self._network.device)).logits
            found.update(zip(batch, logits.softmax(1)[:, self._label].tolist(), strict=True))
        return [found[pair] for pair in pairs]


def warn_of_truncation(encoder: TokenEncoder | SentenceEncoder) -> None:
    if encoder.truncated:
        logger.warning(
            f"warning: {encoder.name} reads only the first {encoder.room} tokens of "
            f"{encoder.truncated:,} texts"
        )
    encoder.truncated = 0


def _described(model: str) -> str:
    """For a signature. A name that is wrong gets its message here."""
    folder = hub.require_file(model, "config.json").parent
    name, _ = hub.split_revision(model)
    return Path(name).resolve().name if Path(name).exists() else f"{name}@{folder.name[:7]}"


@contextmanager
def _loading(model: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Without transformers' bars, and its list of the layers that we leave out on purpose."""
    log = import_transformers().logging
    name, revision = hub.split_revision(model)
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield name, {"revision": revision, "trust_remote_code": False}
    except InputError:
        raise
    except (OSError, ValueError) as error:
        problem = str(error).partition("\n")[0]
        raise InputError(f"{model} cannot be loaded ({problem}); name another model") from None
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()


def _device(device: str | None) -> str:
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, device=device)
    except (AssertionError, RuntimeError):
        raise InputError(f"there is no device {device!r} here; use one such as cpu") from None
    return device
