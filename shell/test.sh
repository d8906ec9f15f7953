#!/usr/bin/env bash
# Run the tests, after installing every extra into .venv if need be.
#
# usage: [PYTHON=python3.10] [VENV=FOLDER] shell/test.sh [pytest flags]
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 0 "$@"
use_venv test
cd -- "$ROOT"

exec python -m pytest --numprocesses auto --maxprocesses 8 --dist worksteal "$@"
