# DialogSumX, English to Chinese. It needs parallel text, a dictionary and English summaries.
source_lang: en
target_lang: zh
from: google-t5/t5-small
pretrain_minutes: 240
pretrain_objectives: mlm=1,dae=1,ms=2,cmlm=1,mt=40
minutes: 10
xlsum: true
search: {lenpen: 0.6}
