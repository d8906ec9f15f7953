"""mBART and mBART-50, which have a code for each language."""

from fairseq_mixlingual.families.bart import Bart
from fairseq_mixlingual.families.public import Pretraining
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.vocabulary.framing import Route


class MBart(Bart):
    model_type, name = "mbart", "mBART-50"
    pretrained_on = Pretraining("mt", [Route("mt", ANY, ANY)])
    code_formats = ("{}",)
    starts_with_code = True
