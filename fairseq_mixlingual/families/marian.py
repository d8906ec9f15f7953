"""Marian, the family of the OPUS translators. Its tokenizer says what it translates."""

import re
from collections.abc import Mapping
from typing import ClassVar

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families.bart import Bart
from fairseq_mixlingual.families.public import LANGUAGE_CODE, Pretraining, Published
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.text.languages import base_language, is_one_language
from fairseq_mixlingual.vocabulary.framing import Route


class Marian(Bart):
    """CTranslate2's own loader for it drops the row of padding, which training here may move."""

    model_type, name = "marian", "Marian"
    code_formats = (">>{}<<",)
    sentencepiece_files: ClassVar[Mapping[str, str]] = {
        "source": "source.spm",
        "target": "target.spm",
    }

    def pretraining(self, model: Published) -> Pretraining:
        tokenizer, codes = model.tokenizer, model.codes
        if tokenizer.separate_vocabs:
            raise InputError(
                "this Marian has two vocabularies; name one that has a single vocab.json"
            )
        sources = _declared(tokenizer.source_lang)
        targets = [] if codes else _declared(tokenizer.target_lang)
        routes = [
            Route("mt", source, target)
            for source in sources or [ANY]
            for target in targets or [ANY]
        ]
        return Pretraining("mt", routes, sources, targets)


def _declared(languages: str | None) -> list[str]:
    """Marian's "de", "zho" or "fr+it". A group of languages, such as ROMANCE, tells nothing."""
    listed = (languages or "").split("+")
    if not all(re.fullmatch(LANGUAGE_CODE, each) and is_one_language(each) for each in listed):
        return []
    return [base_language(each) if len(each) == 3 else each for each in listed]
