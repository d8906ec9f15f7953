# Gigaword, Chinese to English, without a cross-lingual pair. Start --from a model that knows both.
source_lang: zh
target_lang: en
pretrain_minutes: 0
minutes: 16
search: {lenpen: 2, no_repeat_ngram_size: 2, max_len: 20}
