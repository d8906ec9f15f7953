# DialogSumX, English to Chinese. It needs parallel text, a dictionary and English summaries.
source_lang: en
target_lang: zh
from: google-t5/t5-small
pretrain_minutes: 65
minutes: 13
xlsum: true
