#!/usr/bin/env bash
# Gradescope runs this once, to build the image. Its harness needs its own python3, so that is
# left as it is, and uv installs Python 3.15 beside it.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
[ -f "$source/requirements.txt" ] || source=/autograder/source
root=$(dirname "$source")

if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    apt-get install -y python3-pip
fi
python3 -m pip install --target "$root/uv" uv

# Submissions run as the user nobody, who cannot read uv's default directory under /root.
export UV_PYTHON_INSTALL_DIR=${UV_PYTHON_INSTALL_DIR:-/opt/python}
"$root/uv/bin/uv" venv --python 3.15 --seed "$root/venv"
"$root/venv/bin/python" -m pip install -r "$source/requirements.txt"
"$root/venv/bin/python" -m compileall -q "$source"
