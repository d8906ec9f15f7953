# What the files of well-known models do not say. `catalogue.py` describes the keys.
# Of the models that are chosen by default, an earlier one is preferred to a later one.

- name: facebook/bart-large-cnn
  routes: [ms en en]
  parameters: 406_000_000
  licence: mit
  is_default: true
- name: Qwen/Qwen2.5-1.5B-Instruct
  routes:
    - ms ar,de,en,es,fr,it,ja,ko,pt,ru,th,vi,zh
    - cls ar,de,es,fr,it,ja,ko,pt,ru,th,vi,zh
  parameters: 1_540_000_000
  licence: apache-2.0
  is_default: true

# Translators. Of the larger OPUS models, some write nonsense in transformers, so they come last.
- name: Helsinki-NLP/opus-mt-{source}-{target}
  routes:
    - mt en af,ar,bg,ca,cs,cy,da,de,el,es,et,eu,fi,fr,ga,gl,he,hi,hu,id,is,it,mk,nl,ro,ru,sk,sq,sv,uk,ur,vi,zh
    - mt af,ar,bg,bn,ca,cs,cy,da,de,es,et,eu,fi,fr,ga,gl,hi,hu,id,is,it,ja,ko,lv,mk,nl,pl,ru,sk,sq,sv,th,tr,uk,ur,vi,zh en
  parameters: 77_000_000
  licence: apache-2.0 or cc-by-4.0
  is_default: true
- name: facebook/m2m100_418M
  routes:
    - mt af,am,ar,ast,az,ba,be,bg,bn,br,bs,ca,ceb,cs,cy,da,de,el,en,es,et,fa,ff,fi,fil,fr,fy,ga,gd,gl,gu,ha,he,hi,hr,ht,hu,hy,id,ig,ilo,is,it,ja,jv,ka,kk,km,kn,ko,lb,lg,ln,lo,lt,lv,mg,mk,ml,mn,mr,ms,my,ne,nl,no,nso,oc,or,pa,pl,ps,pt,ro,ru,sd,si,sk,sl,so,sq,sr,ss,su,sv,sw,ta,th,tn,tr,uk,ur,uz,vi,wo,xh,yi,yo,zh,zu
  parameters: 484_000_000
  licence: mit
  is_default: true
- name: google-t5/t5-base
  routes: &t5 [ms en en, "mt en de,fr,ro"]
  instructed: true
  invents_below: -1.0
  parameters: 223_000_000
  licence: apache-2.0
  is_default: true
- name: google-t5/t5-small
  routes: *t5
  instructed: true
  invents_below: -1.0
  parameters: 61_000_000
  licence: apache-2.0
  is_default: true
- {name: facebook/nllb-200-distilled-600M, routes: ["mt * *"], parameters: 615_000_000, licence: cc-by-nc-4.0}
- {name: "facebook/mbart-large-50-.*-mmt", routes: ["mt * *"]}

- {name: "google-t5/t5-(large|3b|11b)", routes: *t5, instructed: true}
# Flan-T5 garbles too much in translation to be a default.
- {name: "google/flan-t5-(small|base|large|xl|xxl)", routes: [ms en en, "mt en de,fr,ro", "mt de,fr,ro en"], instructed: true}

# Summarizers whose cards give their search. Their licence is cc-by-nc-sa-4.0.
- name: csebuetnlp/mT5_multilingual_XLSum
  routes: ["ms * *"]
  max_source_positions: 512
  search: &xlsum {max_length: 84, num_beams: 4, no_repeat_ngram_size: 2}
- name: csebuetnlp/mT5_m2m_crossSum(_enhanced)?
  routes: ["cls * *", "ms * *"]
  config_key: langid_map
  max_source_positions: 512
  search: *xlsum
- {name: csebuetnlp/mT5_m2o_arabic_crossSum, routes: ["cls * ar", ms ar ar], max_source_positions: 512, search: *xlsum}
- {name: csebuetnlp/mT5_m2o_chinese_simplified_crossSum, routes: ["cls * zh", ms zh zh], max_source_positions: 512, search: *xlsum}
- {name: csebuetnlp/mT5_m2o_english_crossSum, routes: ["cls * en", ms en en], max_source_positions: 512, search: *xlsum}
- {name: csebuetnlp/mT5_m2o_hindi_crossSum, routes: ["cls * hi", ms hi hi], max_source_positions: 512, search: *xlsum}
- {name: csebuetnlp/mT5_m2o_russian_crossSum, routes: ["cls * ru", ms ru ru], max_source_positions: 512, search: *xlsum}

# Chat models that read several languages, but write only English.
- {name: "HuggingFaceTB/SmolLM2?-(135M|360M|1.7B)-Instruct", routes: ["cls * en", ms en en, "mt * en"]}

# Only pre-trained: they neither summarize nor translate until they are fine-tuned.
- {name: "google/(mt5|umt5)-(small|base|large|xl|xxl)", routes: ["mlm * *"], instructed: true}
- {name: "google/t5-v1_1-(small|base|large|xl|xxl)", routes: [mlm en en], instructed: true}
- {name: "google/long-t5-(local|tglobal)-(base|large|xl)", routes: [mlm en en]}
- {name: "facebook/bart-(base|large)", routes: [dae en en]}
- {name: "allenai/led-(base|large)-16384", routes: [dae en en]}
- {name: "fnlp/bart-(base|large)-chinese", routes: [dae zh zh]}
