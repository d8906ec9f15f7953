# DialogSumX, English to French. It needs English summaries, and spends most of its time on them.
source_lang: en
target_lang: fr
from: google-t5/t5-base
pretrain_minutes: 0
minutes: 55
xlsum: true
search: {lenpen: 0.6}
fairseq_flags: >
  --objectives ms=8,mt=3,cls=1 --lr 2e-3 --relative-steps --max-tokens 1280
  --validate-interval-minutes 28
