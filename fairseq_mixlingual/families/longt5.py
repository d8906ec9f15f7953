"""LongT5 (Guo et al. 2022), which has no table of positions to tell how much it reads."""

from fairseq_mixlingual.families.other import OtherEncoderDecoder


class LongT5(OtherEncoderDecoder):
    model_type, name = "longt5", "LongT5"
    usual_positions = 4096  # what it was pre-trained on
    learning_rates = (1e-3, 3e-4)
