#!/usr/bin/env bash
# Make a virtual environment with this checkout and the pinned versions in it, unless it is there.
#
# usage: [PYTHON=python3.12] [TORCH=2.10.0] shell/install.sh VENV [EXTRA,EXTRA...]
#
# It needs Python 3.10 to 3.13 and a C++ compiler. Python 3.10 gets the official fairseq, and later
# ones get fairseq-fixed. The pinned torch is built for CUDA 13, so a GPU that has a driver before 580,
# or is older than Turing, gets one for CUDA 12. TORCH names the release instead, as on a login node
# without a GPU. The environment remembers the choice.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 1 "$@"
venv=$1 extras=${2:-} python=${PYTHON:-python3} pins=$ROOT/constraints.txt

version() { "$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])'; }
pip() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -c "$pins" "$@"; }

if [[ ! -x $venv/bin/pip ]]; then
    command -v "$python" >/dev/null || fail "there is no $python; set PYTHON to Python 3.10 to 3.13"
    [[ $(version "$python") == 3.1[0-3] ]] ||
        fail "$python is Python $(version "$python"); set PYTHON to Python 3.10 to 3.13"
    "$python" -m venv "$venv" || fail "$python cannot make an environment; install python3-venv"
elif [[ -n ${PYTHON:-} && $(version "$python") != "$(version "$venv/bin/python")" ]]; then
    fail "$venv has Python $(version "$venv/bin/python"); remove it, or set VENV to a new folder"
fi

# The release of torch that the GPUs here need, if it is not the pinned one.
torch_for_driver() {
    local found driver capability
    found=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null) ||
        found=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) || return 0
    IFS=', ' read -r driver capability < <(sort -t , -k 2n <<<"$found") # the oldest GPU
    [[ $driver =~ ^[0-9]+ ]] || return 0
    [[ $capability =~ ^[0-9]+\.[0-9]$ ]] || capability=9.0
    if ((${driver%%.*} < 525 || ${capability/./} < 70)); then
        echo "warning: no torch that this installs can use this GPU (driver $driver), so work will" \
            "run on the CPU; it takes driver 525 and a Volta GPU, or later ones" >&2
    elif ((${driver%%.*} < 580 || ${capability/./} < 75)); then
        echo 2.10.0
    fi
}

remembered=$(cat -- "$venv/torch.txt" 2>/dev/null) || true
torch=${TORCH:-${remembered:-$(torch_for_driver)}}
[[ $torch =~ ^([0-9]+\.[0-9]+\.[0-9]+)?$ ]] || fail "TORCH must be a release such as 2.10.0, not $torch"
wanted="$(cat "$pins" "$ROOT"/{setup.py,fairseq_mixlingual/runtime/native/*.[ch]} | cksum) $ROOT [$extras]${torch:+ torch $torch}"
[[ $torch == "$remembered" ]] && grep -qxF -- "$wanted" "$venv/installed.txt" 2>/dev/null && exit
echo "Installing into $venv${torch:+, with torch $torch}. The first time takes a few minutes." >&2
if [[ $torch ]]; then
    { echo "torch==$torch" && grep -v '^torch==' "$pins"; } >"$venv/constraints.txt"
    pins=$venv/constraints.txt
fi

target="$(version "$venv/bin/python") $(uname -s) $(uname -m)"
if [[ $target != "3.12 Linux x86_64" ]]; then # fairseq has no wheel for the others
    # It is tried, since macOS has a c++ command even when it has no compiler.
    read -ra compiler <<<"${CXX:-c++}"
    "${compiler[@]}" -x c++ -fsyntax-only - <<<'#include <vector>' 2>/dev/null ||
        fail "fairseq needs a C++ compiler; install g++ or clang, or on macOS run xcode-select --install"
fi
case $target in
3.10*) pip 'pip<24.1' ;; # later ones refuse the metadata of fairseq's omegaconf
"3.12 Linux x86_64") ;;
*) # An isolated build would download a second torch.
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
[[ -z $torch ]] || echo "$torch" >"$venv/torch.txt"
echo "$wanted" >>"$venv/installed.txt"
