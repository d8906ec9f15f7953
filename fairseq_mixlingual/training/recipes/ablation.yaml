# One arm of the paper's Table 3, on DialogSumX in Chinese. As there, it summarizes in one step.
source_lang: en
target_lang: zh
from: google-t5/t5-small
pretrain_minutes: 8
pretrain_objectives: mlm=1,dae=1,ms=1,cmlm=1,mt=8
minutes: 4
xlsum: true
fairseq_flags: --objectives cls
