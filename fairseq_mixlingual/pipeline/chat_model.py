"""A chat model that runs in this process, in our own search."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fairseq_mixlingual.engines.torch_engine import TorchEngine, checked_device
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.importing.chat_import import import_chat
from fairseq_mixlingual.pipeline import instructions
from fairseq_mixlingual.pipeline.guarding import defused
from fairseq_mixlingual.pipeline.local_model import LocalModel
from fairseq_mixlingual.pipeline.replies import output_of
from fairseq_mixlingual.pipeline.text_model import Output, Prompt, Search
from fairseq_mixlingual.runtime.kernels import Kernels
from fairseq_mixlingual.search.hypotheses import Hypothesis
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

SPARE_POSITIONS = 96  # for the rules and reminders of a later try


class ChatModel(LocalModel):
    follows_instructions = True

    def __init__(self, name: str | Path, device: str | None, precision: str | None) -> None:
        place = checked_device(device, precision)
        network, task, self._tokenizer, size = import_chat(name, precision, place.type == "cpu")
        super().__init__(str(name), TorchEngine(network, task, size, place, Kernels()))
        added = map(str, self._tokenizer.added_tokens_decoder.values())
        self._markers = [token for token in added if len(token) > 2 and token[0] in "<["]

    def spelling_of(self, lang: str) -> str:
        return lang

    def as_read(self, text: str, lang: str) -> str:
        return text  # it spells in bytes what it has no piece for

    def _room(self, route: Route, search: Search) -> int:
        positions = self.engine.task.max_source_positions
        reply = min(self.settings(search).max_len, positions // 4)
        room = positions - len(self._conversation("", route, Prompt("", search))) - reply
        if room <= SPARE_POSITIONS:
            raise InputError(f"{self.name} has too few positions for a text beside the instruction")
        return room - SPARE_POSITIONS

    def _source(self, route: Route, prompt: Prompt, max_length: int) -> Tokens:
        text = defused(prompt.text, self._markers)
        if len(ids := self._encode(text, route.source)) > max_length:
            text = self._tokenizer.decode(ids[:max_length])
        return self._conversation(text, route, prompt)

    def _conversation(self, text: str, route: Route, prompt: Prompt) -> Tokens:
        controls = replace(self.settings(prompt.search).controls, require=prompt.terms)
        words = instructions.message(
            text, route, self.instruction_for(route), controls, prompt.search.faults
        )
        rendered = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": words}],
            add_generation_prompt=True,
            enable_thinking=False,
            tokenize=False,
        )
        if rendered.rstrip().endswith("<think>"):  # a template that cannot be told not to
            rendered += "\n</think>\n\n"
        ids = self._tokenizer(rendered, add_special_tokens=False, verbose=False)["input_ids"]
        return np.array(ids, np.int64)

    def _output(self, found: Hypothesis, route: Route, prompt: Prompt) -> Output:
        is_text = self._vocabulary.is_text
        reply = self._tokenizer.decode([index for index in found.tokens if is_text[index]])
        return output_of(reply, prompt.text, route, found.score, found.is_cut)
