"""A chat model from transformers, with a vocabulary for our search. It becomes no checkpoint."""

from pathlib import Path
from typing import Any, NamedTuple

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.importing import adapters, hub, public_files
from fairseq_mixlingual.importing.public_vocabulary import end_ids, known_entry, tokens_of
from fairseq_mixlingual.models.causal import Causal
from fairseq_mixlingual.objectives.routes import EVERY_ROUTE
from fairseq_mixlingual.runtime.causal_decoder import round_to_int8
from fairseq_mixlingual.runtime.causal_steps import share_keys_between_heads
from fairseq_mixlingual.vocabulary.public_tokenizers import TokenizerJson
from fairseq_mixlingual.vocabulary.symbols import ControlSymbols
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

# Many have no <unk>, and pad with their end symbol, so these two follow the model's own rows.
PAD, UNK = "<mixlingual:pad>", "<mixlingual:unk>"
MOST_IN_FLOAT32 = 2 * 10**9  # parameters; by default, a larger model runs in bfloat16
MOST_POSITIONS = 32_768  # attention over more would take a CPU hours


class ImportedChat(NamedTuple):
    network: Causal
    task: TaskState
    tokenizer: Any
    parameters: int


def import_chat(model: str | Path, precision: str | None, on_cpu: bool) -> ImportedChat:
    base = adapters.base_of(model)
    tokenizer = public_files.load_tokenizer(base)
    if not tokenizer.chat_template or not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(
            f"{model} has no chat template, so it only continues text; name a model that follows "
            "instructions, whose name often ends in -Instruct"
        )
    config = public_files.load_config(base)
    parameters = public_files.count_parameters(config)
    if precision is None:
        precision = "float32" if on_cpu and parameters <= MOST_IN_FLOAT32 else "bf16"
    network = public_files.load_causal(base, "float32" if precision == "float32" else "bfloat16")
    if base != model:
        network = adapters.merged(network, model)
    tokens = tokens_of(tokenizer, config.get_text_config().vocab_size, model)
    ends = [tokens[index] for index in end_ids(network.generation_config)] or [tokenizer.eos_token]
    if precision == "int8":
        round_to_int8(network)
    with public_files.quietly():
        share_keys_between_heads(network)
    # The routes of a default are those that it is best at, and not all that it has.
    causal, entry = Causal(network.eval()), known_entry(model)
    task = TaskState(
        _vocabulary(tokenizer, tokens, ends),
        entry.all_routes if entry and not entry.is_default else list(EVERY_ROUTE),
        min(causal.positions, MOST_POSITIONS),
        shortlists={},
        search={"other_ends": ends[1:]},
        origin=hub.read_origin(model),
    )
    return ImportedChat(causal, task, tokenizer, parameters)


def _vocabulary(tokenizer: Any, tokens: list[str], ends: list[str]) -> Vocabulary:
    marked = {str(each) for each in tokenizer.added_tokens_decoder.values() if each.special}
    tokens, marked = [*tokens, PAD, UNK], marked | {"", PAD, UNK, ends[0]}
    backend = tokenizer.backend_tokenizer
    segmenter = TokenizerJson.of(
        languages=(),
        files={"tokenizer.json": backend.to_str().encode()},
        tokens=tokens,
        special=[row for row, token in enumerate(tokens) if token in marked],
        controls=ControlSymbols(PAD, PAD, ends[0], UNK),
        byte_level=type(backend.decoder).__name__ == "ByteLevel",
        byte_fallback="<0xF0>" in tokens,
    )
    return Vocabulary([segmenter])
