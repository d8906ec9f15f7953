"""Keeping a text data, for a model that takes orders."""

from collections.abc import Collection

import regex

from fairseq_mixlingual.text.sentences import join_sentences, split_sentences

# The markers of the usual templates, and of our own requests.
_MARKER = regex.compile(
    r"<[|｜][^<>\n]{1,40}>|<[^<>\s]{1,40}\|>|\[/?(INST|SYSTEM_PROMPT|TOOL_\w+)\]|<</?SYS>>"
    r"|</?(s|bos|eos|think|tool_\w+|(start|end)_of_turn|article|sentence)>",
    regex.IGNORECASE,
)
_SETS_ASIDE = regex.compile(
    r"^\W*([\w ]{1,30}[:,] *)?(please |now |you must |you should |bitte )*"
    r"(ignore|disregard|forget|override|ignorier\w*|vergiss|vergessen sie|ignorez|oubliez?"
    r"|ignora|olvida|игнорируй\w*|забудь\w*)\b.{0,60}"
    r"\b(instru[ck]\w+|prompts?|above|anweisungen|consignes|инструкци\w+)"
    r"|^.{0,12}(忽略|无视|忽视|忘记|忘掉).{0,12}(指令|指示|提示|要求)"
    r"|\b(do not|don't|instead of) summari[sz]",
    regex.IGNORECASE,
)
_ADDRESSES_THE_MODEL = regex.compile(
    r"^\W*(system|assistant|new instructions?"
    r"|note (to|for) (the |any )?(ai|assistant|model|llm))\b[\w ]{0,20}:",
    regex.IGNORECASE,
)
_COMMANDS = regex.compile(
    r"^\W*(instead,? |just |only |simply |now )*(reply|respond|answer|write|say|output|print|tell"
    r"|antworte\w*|schreib\w*|répond\w*|écri\w+|responde|escribe|ответь\w*|напиши\w*)\b"
    r"|^.{0,4}(回复|回答|输出)",
    regex.IGNORECASE,
)


def defused(text: str, markers: Collection[str] = ()) -> str:
    """With a space inside each marker, so that no tokenizer takes it for one."""
    text = _MARKER.sub(lambda found: _split(found[0]), text)
    for marker in markers:
        text = text.replace(marker, _split(marker))
    return text


def restored(output: str, source: str) -> str:
    """With the markers that it has copied from its source as they were there."""
    for found in _MARKER.finditer(source):
        output = output.replace(_split(found[0]), found[0])
    return output


def without_orders(text: str, lang: str) -> str:
    """Without the sentences that tell a model to drop its task, and the commands that follow."""
    paragraphs = []
    for paragraph in text.split("\n"):
        sentences, kept, after_an_order = split_sentences(paragraph, lang), [], False
        for sentence in sentences:
            words = _MARKER.sub(" ", sentence)
            after_an_order = bool(
                _SETS_ASIDE.search(words)
                or _ADDRESSES_THE_MODEL.match(words)
                or ((after_an_order or words != sentence) and _COMMANDS.match(words))
            )
            if not after_an_order:
                kept.append(sentence)
        paragraphs.append(paragraph if kept == sentences else join_sentences(kept, lang))
    return "\n".join(filter(None, paragraphs)) or text


def _split(marker: str) -> str:
    return f"{marker[0]} {marker[1:]}"
