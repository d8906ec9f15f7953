# A student of a model that `dialogsumx-fr` made. Give that model as --teacher and as --from.
source_lang: en
target_lang: fr
decoder_layers: 2
minutes: 35
xlsum: true
search: {beam: 2}
fairseq_flags: >
  --freeze-encoder-layers 6 --lr 7e-3 --relative-steps --validate-interval-minutes 11.7
