# shellcheck shell=bash disable=SC2034
# How large the runs of experiments.sh are, by $BUDGET. Source it.
source "$ROOT/shell/_small.sh"

# TRIALS are the settings that training from scratch may choose from, on the valid split.
case ${BUDGET:-cpu} in
cpu)
    PRETRAINING=("${SMALL_PRETRAINING[@]}") MIXTURE=$SMALL_MIXTURE DECODING=("${SMALL_DECODING[@]}")
    FINETUNING=("${SMALL_FINETUNING[@]}" --max-tokens 1024 --attention-dropout 0 --activation-dropout 0)
    PRETRAINING_UPDATES=6000 FINETUNING_UPDATES=1000 VALIDATIONS=5
    TRIALS=("--lr 1e-3 --dropout 0.1" "--lr 3e-3 --dropout 0.1" "--lr 3e-3 --dropout 0.3")
    : "${SIZES=100 1000}" "${SENTENCES:=1}"
    ;;
toy)
    PRETRAINING=("${SMALL[@]}" --arch mixlingual_tiny --batch-size 8 --batch-size-valid 500 --tensorboard-logdir=)
    FINETUNING=("${PRETRAINING[@]}") DECODING=(--beam 1 --max-len 8) MIXTURE=$SMALL_MIXTURE
    PRETRAINING_UPDATES=2 FINETUNING_UPDATES=2 VALIDATIONS=1
    TRIALS=("--lr 1e-3")
    : "${SIZES=10}" "${SENTENCES:=1}"
    ;;
paper)
    PRETRAINING=(--max-tokens 8192) FINETUNING=(--max-tokens 8192) DECODING=(--beam 6 --max-len 200)
    MIXTURE=mlm,dae,ms,cmlm,mt
    PRETRAINING_UPDATES=300000 FINETUNING_UPDATES=100000 VALIDATIONS=25
    TRIALS=("--lr 1e-3 --dropout 0.1" "--lr 3e-4 --dropout 0.1" "--lr 1e-3 --dropout 0.3")
    : "${SIZES=1000 10000}" "${SENTENCES:=3}"
    schedule() { # 16,000 updates of warm-up, or a sixth of a short run, and then decay
        local warmup=$(($1 < 96000 ? $1 / 6 : 16000))
        echo --max-update "$1" --warmup-steps $warmup --decay-steps $(($1 - warmup))
    }
    ;;
*) fail "unknown BUDGET $BUDGET; choose from cpu, paper, toy" ;;
esac

describe_budget() {
    printf '%s\n' "BUDGET=${BUDGET:-cpu}" "${PRETRAINING[*]}" "$MIXTURE" "${FINETUNING[*]}" \
        "${DECODING[*]}" "$PRETRAINING_UPDATES $FINETUNING_UPDATES" "${TRIALS[@]}"
}
