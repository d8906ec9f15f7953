"""One public model in each library, behind one interface. Run it to do one system's whole job.

Nothing is imported before it is needed, so that a system pays only for its own libraries.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

# The settings that BART and T5 were published with, but with the same shortest output.
SEARCH = {"beam": 4, "lenpen": 2.0, "no_repeat_ngram_size": 3, "min_len": 30, "max_len": 140}
CHAT_SEARCH = {"beam": 1, "max_len": 80}
INSTRUCTION = "{text}\n\nSummarize the article above in three sentences."
SYSTEMS = "transformers", "float32", "int8", "ctranslate2_float32", "ctranslate2_int8"


class Job(NamedTuple):
    system: str
    model: str
    folder: str  # it has what `convert` wrote
    device: str
    batch_size: int
    workers: int  # CTranslate2 can give each thread a batch of its own
    texts: list[str]

    @property
    def facts(self) -> dict[str, Any]:
        return json.loads(Path(self.folder, "facts.json").read_text())


def convert(model: str, folder: Path) -> None:
    """With CTranslate2's own converter, as its users would."""
    transformers = library()
    from ctranslate2.converters import TransformersConverter

    for precision in ("float32", "int8"):
        TransformersConverter(model).convert(str(folder / precision), quantization=precision)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    config = transformers.AutoConfig.from_pretrained(model)
    prompt = "summarize: {text}" if config.model_type == "t5" else "{text}"
    if not config.is_encoder_decoder:
        talk = [{"role": "user", "content": INSTRUCTION}]
        prompt = tokenizer.apply_chat_template(talk, add_generation_prompt=True, tokenize=False)
    facts = {
        "chats": not config.is_encoder_decoder,
        "prompt": prompt,
        "positions": getattr(config, "max_position_embeddings", 512),
        "forced": ["<s>"] if config.model_type == "bart" else [],
    }
    (folder / "facts.json").write_text(json.dumps(facts))


def library() -> Any:
    from fairseq_mixlingual.models.transformers_library import import_transformers

    return import_transformers()


def summarize(job: Job) -> list[str]:
    if job.system in ("float32", "int8"):
        return _with_ours(job)
    # A careful user batches texts of like length.
    order = sorted(range(len(job.texts)), key=lambda index: -len(job.texts[index]))
    prompts = [job.facts["prompt"].replace("{text}", job.texts[index]) for index in order]
    library = _with_transformers if job.system == "transformers" else _with_ctranslate2
    found = dict(zip(order, library(job, prompts), strict=True))
    return [" ".join(found[index].split()) for index in range(len(order))]


def _with_ours(job: Job) -> list[str]:
    from fairseq_mixlingual import Summarizer

    search: dict[str, Any] = SEARCH
    if job.facts["chats"]:
        search = {**CHAT_SEARCH, "instruction": INSTRUCTION, "source_lang": "en"}
    summarizer = Summarizer.load(job.model, job.device, precision=job.system)
    return summarizer.summarize(job.texts, batch_size=job.batch_size, raw=True, **search)


def _with_transformers(job: Job, prompts: list[str]) -> list[str]:
    transformers, chats = library(), job.facts["chats"]
    side = "left" if chats else "right"
    tokenizer = transformers.AutoTokenizer.from_pretrained(job.model, padding_side=side)
    kind = transformers.AutoModelForCausalLM if chats else transformers.AutoModelForSeq2SeqLM
    network = kind.from_pretrained(job.model, dtype="float32").to(job.device)
    options = _transformers_options(network.generation_config, chats)
    found = []
    for start in range(0, len(prompts), job.batch_size):
        batch = tokenizer(
            prompts[start : start + job.batch_size],
            add_special_tokens=not chats,
            padding=True,
            truncation=True,
            max_length=job.facts["positions"],
            return_tensors="pt",
        ).to(job.device)
        first = batch["input_ids"].size(1) if chats else 0
        found += tokenizer.batch_decode(network.generate(**batch, **options)[:, first:], True)
    return found


def _transformers_options(own: Any, chats: bool) -> dict[str, Any]:
    if chats:
        return {"do_sample": False, "max_new_tokens": CHAT_SEARCH["max_len"]}
    first, last = (each is not None for each in (own.forced_bos_token_id, own.forced_eos_token_id))
    return {
        "num_beams": SEARCH["beam"],
        "length_penalty": SEARCH["lenpen"],
        "no_repeat_ngram_size": SEARCH["no_repeat_ngram_size"],
        "min_length": SEARCH["min_len"] + 1 + first,  # it counts the start and the forced tokens
        "max_length": SEARCH["max_len"] + 1 + first + last,
    }


def _with_ctranslate2(job: Job, prompts: list[str]) -> list[str]:
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]  # only its converters need it
    import ctranslate2
    from tokenizers import Tokenizer

    facts, tokenizer = job.facts, Tokenizer.from_file(f"{job.folder}/tokenizer.json")
    tokenizer.enable_truncation(facts["positions"])
    sources = [
        tokenizer.encode(each, add_special_tokens=not facts["chats"]).tokens for each in prompts
    ]
    kind = ctranslate2.Generator if facts["chats"] else ctranslate2.Translator
    model = kind(
        f"{job.folder}/{job.system.removeprefix('ctranslate2_')}",
        job.device,
        inter_threads=job.workers,
        intra_threads=int(os.environ["OMP_NUM_THREADS"]) // job.workers,
    )
    if facts["chats"]:
        results = model.generate_batch(
            sources,
            max_batch_size=job.batch_size,
            max_length=CHAT_SEARCH["max_len"],
            include_prompt_in_result=False,
        )
        return [tokenizer.decode(each.sequences_ids[0]) for each in results]
    results = model.translate_batch(
        sources,
        [facts["forced"]] * len(sources),
        max_batch_size=job.batch_size,
        beam_size=SEARCH["beam"],
        length_penalty=SEARCH["lenpen"],
        no_repeat_ngram_size=SEARCH["no_repeat_ngram_size"],
        min_decoding_length=SEARCH["min_len"] + len(facts["forced"]),
        max_decoding_length=SEARCH["max_len"] + len(facts["forced"]),
    )
    ids: Any = (list(map(tokenizer.token_to_id, each.hypotheses[0])) for each in results)
    return [tokenizer.decode(each) for each in ids]


if __name__ == "__main__":
    print(json.dumps(summarize(Job(*json.loads(Path(sys.argv[1]).read_text())))))
