#!/usr/bin/env bash
# Tests the Python package on the library in a build folder: run.sh BUILD [PYTEST FLAG...]
# C3L_PYTHON may name an interpreter that already has PyTorch, torchvision and requirements.txt.
set -euo pipefail
build=$(realpath "${1:?usage: run.sh BUILD [PYTEST FLAG...]}")
cd "$(dirname "$0")/../.."
python=${C3L_PYTHON:-$build/python-env/bin/python}

# conda-forge's PyTorch for CPUs is a fifth of the size of PyPI's, which brings all of CUDA.
install_packages() {
    compgen -G "$build/python-env/conda-meta/torchvision-*" >/dev/null ||
        micromamba create --quiet --yes --prefix "$build/python-env" --channel conda-forge \
            python=3.11 pip 'pytorch=2.13=cpu_generic*' 'torchvision=*=cpu*'
    "$python" -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
        --requirement tests/python/requirements.txt
}

install_images() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update
    "${as_root[@]}" apt-get install -y --no-install-recommends dataset-fashion-mnist
}

[[ -n ${C3L_PYTHON:-} ]] || install_packages
[[ -d /usr/share/datasets/fashion-mnist ]] || install_images
tests/python/link.sh "$build"
export PYTHONPATH=$build/python C3L_BUILD=$build OMP_NUM_THREADS=1
"$python" -m pytest tests/python "${@:2}"
for example in examples/python/*.py; do "$python" "$example"; done
# shellcheck disable=SC2016
sed -n '/^```python$/,/^```$/{/^```/!p}' docs/languages.md | "$python"
"$python" bench/der/run.py --short
