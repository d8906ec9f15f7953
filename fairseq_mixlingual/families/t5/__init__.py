"""T5, Flan-T5 and mT5, and what is built on them, such as CrossSum and MADLAD-400."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.families.public import (
    SUMMARIZES_ACROSS_LANGUAGES,
    Pretraining,
    PublicFamily,
    Published,
    converted,
)
from fairseq_mixlingual.text.languages import code_of
from fairseq_mixlingual.vocabulary.framing import Route, instruction

if TYPE_CHECKING:
    from fairseq_mixlingual.runtime.kernels import Kernels
    from fairseq_mixlingual.runtime.stacks import Stack

FIRST_ROUTES = [Route("ms", "en", "en"), *(Route("mt", "en", lang) for lang in ("de", "fr", "ro"))]
CROSSSUM_CODES = {  # of the names that are no language's own
    "chinese_simplified": "zh_Hans",
    "chinese_traditional": "zh_Hant",
    "kirundi": "rn",
    "pidgin": "pcm",
    "serbian_cyrillic": "sr_Cyrl",
    "serbian_latin": "sr_Latn",
}


class T5(PublicFamily):
    """Its weights are larger than those of the other public models, and take larger steps."""

    model_type, name = "t5", "T5"
    code_formats = ("<2{}>",)  # MADLAD-400's
    learning_rates = (1e-3, 3e-4)
    relative_rates = (7e-3, 2e-3)
    cpu_flags = ("--freeze-embeddings",)  # they are too large to move at this rate
    ctranslate2_loader: ClassVar[str] = "T5Loader"

    def pretraining(self, model: Published) -> Pretraining:
        """One that descends from the first T5s still lists the instructions that it has seen."""
        if self.start_symbols(model.config):
            return SUMMARIZES_ACROSS_LANGUAGES
        listed = (model.config.get("task_specific_params") or {}).values()
        prefixes = [each.get("prefix") for each in listed if isinstance(each, Mapping)]
        routes = [route for route in FIRST_ROUTES if f"{instruction(route)} " in prefixes]
        if routes and not model.codes:
            return Pretraining("mlm", routes)
        return super().pretraining(model)

    def start_symbols(self, config: Mapping[str, Any]) -> dict[str, str]:
        """CrossSum's `langid_map` has each language's name, with a number and a sentinel."""
        names = (config.get("task_specific_params") or {}).get("langid_map") or {}
        return {
            CROSSSUM_CODES.get(name) or code_of(name): symbol for name, (_, symbol) in names.items()
        }

    def packed_stack(self, half: Any, kernels: "Kernels") -> "Stack":
        from fairseq_mixlingual.families.t5.packed_layers import t5_stack

        return t5_stack(half, kernels)

    def ctranslate2_spec(self, network: Any, task: TaskState) -> Any:
        spec = converted(self.ctranslate2_loader, network)
        spec.config.layer_norm_epsilon = network.network.config.layer_norm_epsilon
        return spec


class MT5(T5):
    model_type, name = "mt5", "mT5"
    ctranslate2_loader = "MT5Loader"
