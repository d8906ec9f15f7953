# Debian's package descriptions, English to German. Nine in ten synopses have at most 24 pieces.
source_lang: en
target_lang: de
from: google-t5/t5-small
pretrain_minutes: 0
minutes: 45
search: {beam: 8, consensus: true, no_repeat_ngram_size: 3, max_len: 24}
fairseq_flags: >
  --objectives cls --dropout 0 --batch-size 32 --max-tokens 8192 --freeze-embeddings
  --max-source-positions 56 --max-target-positions 56
  --stop-time-hours 0 --max-update 600 --lr 1e-3 --warmup-share 0.03 --decay-share 0.3
