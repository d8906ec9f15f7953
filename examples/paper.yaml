# The corpora of the mixed-lingual paper. docs/guides/corpora.md has the commands that write them into
# text/. Copy this file there, since its paths are relative to it.
languages: [en, zh]
vocab_size: 33000
corpora:
  # Objectives mlm and dae: 83 million English and 20 million Chinese sentences.
  - {name: wikipedia, kind: monolingual, lang: en, train: wikipedia-en/train.en}
  - {name: wikipedia, kind: monolingual, lang: zh, train: wikipedia-zh/train.zh}

  # Objectives cmlm and mt: 9.6 million pairs.
  - {name: multiun, kind: parallel, langs: [en, zh], train: [multiun/train.en, multiun/train.zh]}

  # Objective ms. NCLS is built from these two, so its valid and test articles are taken out
  # (the scripts' --ncls). Their own valid and test sets are not listed: `prepare` would remove
  # those articles from NCLS's training set.
  - name: cnndm
    kind: summaries
    langs: [en, en]
    train: [cnndm/train-without-ncls.source, cnndm/train-without-ncls.target]
  - name: lcsts
    kind: summaries
    langs: [zh, zh]
    train: [lcsts/train-without-ncls.source, lcsts/train-without-ncls.target]

  # Objective cls, for fine-tuning and for the scores.
  - name: ncls
    kind: summaries
    langs: [en, zh]
    train: [ncls/en-zh.train.source, ncls/en-zh.train.target]
    valid: [ncls/en-zh.valid.source, ncls/en-zh.valid.target]
    test: [ncls/en-zh.test.source, ncls/en-zh.test.target]
  - name: ncls
    kind: summaries
    langs: [zh, en]
    train: [ncls/zh-en.train.source, ncls/zh-en.train.target]
    valid: [ncls/zh-en.valid.source, ncls/zh-en.valid.target]
    test: [ncls/zh-en.test.source, ncls/zh-en.test.target]
