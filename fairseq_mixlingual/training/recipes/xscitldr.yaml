# X-SciTLDR, English to German.
source_lang: en
target_lang: de
from: google-t5/t5-small
pretrain_minutes: 0
minutes: 35
search: {beam: 4, no_repeat_ngram_size: 3, max_len: 64}
fairseq_flags: >
  --objectives cls --dropout 0.1 --batch-size 16 --max-tokens 8192 --freeze-embeddings
  --max-source-positions 256 --max-target-positions 96
  --stop-time-hours 0 --max-update 240 --lr 5e-4 --warmup-share 0.03 --decay-share 0.3
