# shellcheck shell=bash disable=SC2034
# A recipe that learns on a CPU, as flags for pretrain.sh, finetune.sh and generate.sh. Source it.

# schedule UPDATES: warm up for 3% of them, hold the rate, and decay over the last 30%.
schedule() {
    echo --max-update "$1" --warmup-steps $(($1 * 3 / 100 + 1)) --hold-steps $(($1 * 67 / 100)) \
        --decay-steps $(($1 * 30 / 100 + 1)) --final-lr-scale 0.03
}

SMALL=(--arch mixlingual_small --adam-betas "0.9,0.98" --num-workers 0 --max-tokens-valid 8192)
SMALL_MIXTURE=mlm=1,dae=1,ms=3,cmlm=1,mt=6
SMALL_PRETRAINING=("${SMALL[@]}" --objectives "$SMALL_MIXTURE" --dropout 0 --lr 2e-3 --max-tokens 1280)
SMALL_FINETUNING=("${SMALL[@]}" --label-smoothing 0.1 --lr 1e-3 --max-tokens 2048)
SMALL_DECODING=(--no-repeat-ngram-size 2)
