"""A model that writes what a test tells it to, so that each fault comes on demand."""

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.pipeline.text_model import Output, TextModel
from fairseq_mixlingual.search.options import OPTIONS
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import GAP


class Scripted(TextModel):
    """`write(text, settings)` gives a candidate or a list. One that ends in "|" was cut there."""

    name = identity = "scripted"
    supports = frozenset(OPTIONS)

    def __init__(self, routes, write, lacks="", **defaults):
        """`routes` are as in "ms en en, mt en de". It has no pieces for the characters `lacks`."""
        self.routes = [Route(*each.split()) for each in routes.split(",")]
        self.write, self.lacks, self.defaults, self.prompts = write, lacks, defaults, []

    def settings(self, search):
        own = SearchSettings().changed(beam=1, whole_ending=search.whole_ending, **self.defaults)
        return own.overridden(**dict(search.options))

    def as_read(self, text, lang):
        return "".join(GAP if each in self.lacks else each for each in text)

    def generate(self, route, prompts):
        self.prompts += prompts
        return [self._outputs(route, prompt) for prompt in prompts]

    def _outputs(self, route, prompt):
        written = self.write(self.as_read(prompt.text, route.source), self.settings(prompt.search))
        return [
            Output(text.rstrip("|").replace(GAP, ""), text.rstrip("|"), -rank, text.endswith("|"))
            for rank, text in enumerate([written] if isinstance(written, str) else written)
        ]


def scripted(routes, write, **options):
    """As a `Summarizer`. `write` may also be what it always writes, or a dict by its input."""
    if isinstance(write, dict):
        return Summarizer(Scripted(routes, lambda text, _: write[text], **options))
    return Summarizer(Scripted(routes, write if callable(write) else lambda *_: write, **options))
