"""A model behind an OpenAI-compatible endpoint. It is named openai:NAME, or openai:NAME@URL."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.objectives.routes import EVERY_ROUTE
from fairseq_mixlingual.pipeline import instructions, replies
from fairseq_mixlingual.pipeline.condense import Condenser
from fairseq_mixlingual.pipeline.endpoint_client import EndpointClient, Reply, TooLong, checked_url
from fairseq_mixlingual.pipeline.guarding import defused
from fairseq_mixlingual.pipeline.text_model import Output, Prompt, Search, Step, TextModel
from fairseq_mixlingual.search.options import TEXT_CONTROLS
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route

logger = logging.getLogger(__name__)

PREFIX, URL_VARIABLE = "openai:", "OPENAI_BASE_URL"
# The first limit stops a model that runs on. The second leaves room for one that thinks first.
MAX_TOKENS, MAX_TOKENS_WITH_THINKING = 512, 8192
SHORTEST_TEXT = 32  # words; if these do not fit, the fault is not the text's


@dataclass(frozen=True)
class EndpointOptions:
    concurrency: int = 8
    timeout: float = 120  # seconds for one request

    def __post_init__(self) -> None:
        if not 1 <= self.concurrency <= 256:
            raise InputError(f"--concurrency must be from 1 to 256, not {self.concurrency}")
        if not 0 < self.timeout < math.inf:
            raise InputError(f"--timeout must be above 0, not {self.timeout}")


def names_an_endpoint(name: object) -> bool:
    return isinstance(name, str) and name.startswith(PREFIX)


def at_address(name: Any, base_url: str | None) -> Any:
    """The name of an endpoint's model, with the address if it has none. Other names stay."""
    lacks_one = names_an_endpoint(name) and "@http" not in name
    return f"{name}@{checked_url(base_url)}" if base_url and lacks_one else name


class EndpointModel(TextModel):
    """It is told the controls, which the pipeline then checks. Its `size` of a text is in words."""

    routes = EVERY_ROUTE
    supports = frozenset(
        {*TEXT_CONTROLS, "max_len", "sampling", "temperature", "top_p", "seed", "nbest"}
    )
    parameters = 10**10  # as a measure of its work, so that a job saves after each batch
    is_published = follows_instructions = True

    def __init__(self, name: str, options: EndpointOptions) -> None:
        model, at, url = name.removeprefix(PREFIX).partition("@http")
        url = f"http{url}" if at else os.environ.get(URL_VARIABLE, "")
        if not model or not url:
            raise InputError(
                "name an endpoint's model and its address, as in openai:gpt-4o-mini with "
                "--base-url https://api.openai.com/v1"
            )
        self.name = PREFIX + model
        self.client = EndpointClient(model, url, options.concurrency, options.timeout)
        self._shortened: set[int] = set()  # the hashes of the texts that did not fit

    @property
    def identity(self) -> str:
        return f"{self.name}@{self.client.url}"

    def settings(self, search: Search) -> SearchSettings:
        own = SearchSettings(beam=1, min_len=0, max_len=MAX_TOKENS)
        return own.overridden(**dict(search.options))

    def check(self, route: Route, search: Search) -> None:
        if search.shortlist:
            raise InputError("an endpoint cannot do --shortlist; leave it out")
        if search.get("nbest", 1) > 1 and not search.get("sampling"):
            raise InputError("an endpoint has no beam to take --nbest from; add --sampling")

    def max_input_length(self, route: Route, search: Search) -> int:
        return max(search.max_source_len or 2**31, 1)

    def keep_replies(self, path: Path) -> None:
        self.client.keep_replies(path)

    def report(self) -> None:
        usage = self.client.usage
        logger.info(
            f"{self.name} used {usage['prompt_tokens']:,} prompt tokens and "
            f"{usage['completion_tokens']:,} completion tokens in {usage['requests']:,} requests"
        )
        if self._shortened:
            logger.info(
                f"{len(self._shortened):,} texts did not fit its context, and were condensed"
            )

    def generate(self, route: Route, prompts: Sequence[Prompt]) -> list[list[Output]]:
        distinct = list(dict.fromkeys(prompts))
        found = self.client.map(partial(self._outputs, route), distinct)
        return list(map(dict(zip(distinct, found, strict=True)).__getitem__, prompts))

    def _outputs(self, route: Route, prompt: Prompt) -> list[Output]:
        """A text that does not fit the model's context is condensed to half, as often as needed."""
        settings, text = self.settings(prompt.search), prompt.text
        room = self.max_input_length(route, prompt.search)
        while True:
            text = Condenser(Step(self, route), room)(text)
            try:
                samples = range(settings.nbest if settings.sampling else 1)
                return [self._output(route, prompt._replace(text=text), n) for n in samples]
            except TooLong:
                room = min(room, self.size(text, route.source)) // 2
                if room < SHORTEST_TEXT or route.objective == "mt":
                    raise
                self._shortened.add(hash(prompt.text))

    def _output(self, route: Route, prompt: Prompt, sample: int) -> Output:
        settings, faults = self.settings(prompt.search), prompt.search.faults
        controls = replace(settings.controls, require=prompt.terms)
        words = instructions.message(
            defused(prompt.text), route, self.instruction_for(route), controls, faults
        )
        options: dict[str, Any] = {"temperature": 0}
        if settings.sampling:
            options = {"temperature": settings.temperature, "top_p": settings.top_p}
            options["seed"] = settings.seed + sample

        def ask(limit: int) -> tuple[Reply, Output]:
            reply = self.client.complete(words, len(faults), max_tokens=limit, **options)
            return reply, replies.output_of(reply.text, prompt.text, route, -sample, reply.is_cut)

        reply, output = ask(max(settings.max_len, settings.stretched_len))
        if reply.is_cut and not output.with_gaps and not settings.is_max_len_given:
            reply, output = ask(MAX_TOKENS_WITH_THINKING)
        return Output("", "", problem=replies.refusal(reply.refusal)) if reply.refusal else output
