"""The README.md of a folder for transformers."""

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.objectives.routes import ANY, generating_routes
from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.vocabulary.framing import Route, framing_of

CARD = """---
{metadata}
---

# A model from fairseq-mixlingual

{origin} It was last trained on {trained}, where `cls` is summarizing into another language, `ms`
is summarizing within one, and `mt` is translating. It reads at most {positions} tokens.

```python
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained({folder!r})
model = AutoModelForSeq2SeqLM.from_pretrained({folder!r})
inputs = tokenizer({prefix}"The text of an article.", truncation=True, return_tensors="pt")
print(tokenizer.decode(model.generate(**inputs)[0], skip_special_tokens=True))
```

{default}
{table}
"""


def model_card(task: TaskState, route: Route | None, folder: str) -> str:
    """`route` is the one that the folder's generation settings are for."""
    framing, symbols, name = (
        framing_of(task.vocabulary),
        task.vocabulary.symbols,
        task.origin.get("name"),
    )
    routes = [each for each in generating_routes(task.routes) if ANY not in each]
    base_model = name if "revision" in task.origin else None  # and not a folder's name
    metadata = import_extra("huggingface_hub", "pretrained").ModelCardData(
        library_name="transformers",
        tags=["summarization"],
        language=sorted({base_language(lang) for each in routes for lang in each[1:]}) or None,
        license=task.origin.get("licence"),
        base_model=base_model,
    )
    rows = ["| Route | Text before the input | First tokens of the decoder |", "|---|---|---|"]
    for each in routes:
        prompt = " ".join(symbols[index] for index in framing(each).prompt)
        rows.append(f"| {each} | `{framing(each).prefix!r}` | `{prompt}` |")
    prefix = framing(route).prefix if route else ""
    base = base_model or "a public model"
    return CARD.format(
        metadata=metadata.to_yaml(),
        origin=f"It started from {base}, whose licence applies."
        if name
        else "It was trained from scratch.",
        trained=", ".join(map(str, task.routes)),
        positions=task.max_source_positions,
        folder=folder,
        prefix=f"{prefix!r} + " if prefix else "",
        default=(
            f"That does {route}. For another route, change the text before the input, and pass the "
            "decoder's first tokens as `decoder_start_token_id` and `forced_bos_token_id`.\n"
            if route
            else "Name the languages as you would for the model that it came from."
        ),
        table="\n".join(rows) if routes else "",
    )
