"""mBART and mBART-50, which have a code for each language."""

from fairseq_mixlingual.families.bart import Bart


class MBart(Bart):
    model_type, name = "mbart", "mBART-50"
    code_formats = ("{}",)
    starts_with_code = True
