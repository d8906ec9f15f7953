"""fairseq's --user-dir imports this package, which repairs fairseq and registers the plugin."""

from fairseq_mixlingual.compat import repairs
from fairseq_mixlingual.criterions import mixlingual_loss  # noqa: F401
from fairseq_mixlingual.models import mixlingual as _model  # noqa: F401
from fairseq_mixlingual.optim import radam  # noqa: F401
from fairseq_mixlingual.tasks import mixlingual, scorers  # noqa: F401

repairs.install()
