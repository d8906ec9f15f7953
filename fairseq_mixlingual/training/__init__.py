"""From a user's files to a trained model: what `mixlingual prepare` and `train` call."""

from fairseq_mixlingual.training.preparing import prepare

__all__ = ["prepare"]
