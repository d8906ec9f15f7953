"""PEGASUS (Zhang et al. 2020), which summarizes English."""

from fairseq_mixlingual.families.bart import Bart


class Pegasus(Bart):
    model_type, name = "pegasus", "PEGASUS"
