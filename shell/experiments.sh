#!/usr/bin/env bash
# Run the experiments of Xu et al. (2020) on a prepared corpus: Table 2, Table 3 and Figure 1.
#
# usage: [BUDGET=cpu|paper|toy] [JOBS=N] shell/experiments.sh DATA_BIN RUN [fairseq-train flags]
#
# The data needs a corpus for each objective. JOBS runs go side by side, and SIZES="100 1000" sets
# Figure 1's numbers of pairs. Run it again to go on from where it stopped. The tables and plots
# come out in RUN/report; docs/guides/experiments.md describes every system.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 2 "$@"
EXTRAS=report find_plugin

exec python3 "$ROOT/shell/_experiments.py" "$@"
