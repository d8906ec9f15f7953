# DialogSumX, English to French.
source_lang: en
target_lang: fr
from: google-t5/t5-small
xlsum: true
