"""fairseq's --user-dir imports this package, which repairs fairseq and registers the plugin."""

import fairseq_mixlingual.criterions.mixlingual_loss
import fairseq_mixlingual.criterions.unilm_loss
import fairseq_mixlingual.models.mixlingual
import fairseq_mixlingual.models.unilm
import fairseq_mixlingual.optim.muon
import fairseq_mixlingual.optim.radam
import fairseq_mixlingual.tasks.mixlingual
import fairseq_mixlingual.tasks.unilm  # noqa: F401
from fairseq_mixlingual.compat import repairs

repairs.install()
