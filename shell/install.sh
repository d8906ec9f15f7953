#!/usr/bin/env bash
# Make a virtual environment with this checkout and the pinned versions in it, unless it is there.
#
# usage: [PYTHON=python3.12] shell/install.sh VENV [EXTRA,EXTRA...]
#
# It needs Python 3.10 to 3.12 and a C++ compiler. Python 3.10 gets the official fairseq, and later
# ones get fairseq-fixed.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 1 "$@"
venv=$1 extras=${2:-} python=${PYTHON:-python3} pins=$ROOT/constraints.txt

version() { "$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])'; }
pip() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -c "$pins" "$@"; }

if [[ ! -x $venv/bin/pip ]]; then
    command -v "$python" >/dev/null || fail "there is no $python; set PYTHON to Python 3.10 to 3.12"
    [[ $(version "$python") == 3.1[0-2] ]] ||
        fail "$python is Python $(version "$python"); set PYTHON to Python 3.10 to 3.12"
    "$python" -m venv "$venv" || fail "$python cannot make an environment; install python3-venv"
elif [[ -n ${PYTHON:-} && $(version "$python") != "$(version "$venv/bin/python")" ]]; then
    fail "$venv has Python $(version "$venv/bin/python"); remove it, or set VENV to a new folder"
fi

wanted="$(cat "$pins" "$ROOT/setup.py" | cksum) $ROOT [$extras]"
grep -qxF -- "$wanted" "$venv/installed.txt" 2>/dev/null && exit
echo "Installing into $venv. The first time takes a few minutes." >&2

if [[ $(version "$venv/bin/python") != 3.12 ]]; then # fairseq has no wheel for the others
    command -v "${CXX:-c++}" >/dev/null || fail "fairseq needs a C++ compiler; install g++ or clang"
fi
case $(version "$venv/bin/python") in
3.10) pip 'pip<24.1' ;; # later ones refuse the metadata of fairseq's omegaconf
3.11) # An isolated build would download a second torch.
    pip torch numpy cython setuptools wheel
    CFLAGS="${CFLAGS:--O2} -g0" CXXFLAGS="${CXXFLAGS:--O2} -g0" pip --no-build-isolation fairseq-fixed
    ;;
esac
pip --editable "$ROOT${extras:+[$extras]}"

# fairseq asks for torchaudio, but needs it only for speech. One that was built for another torch
# cannot load, and then keeps transformers from loading any model.
if ! "$venv/bin/python" -c 'import torchaudio' 2>/dev/null; then
    "$venv/bin/python" -m pip uninstall --quiet --yes torchaudio
fi
echo "$wanted" >>"$venv/installed.txt"
