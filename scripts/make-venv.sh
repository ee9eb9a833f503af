#!/usr/bin/env bash
# Usage: make-venv.sh FOLDER MINOR
# Makes a virtual environment of Python 3.MINOR or later, with uv in it to install the rest.
set -euo pipefail

python=$(bash "$(dirname "$0")/find-python.sh" "$2")
"$python" -m venv "$1"
"$1/bin/python" -m pip install --quiet --disable-pip-version-check "uv>=0.8"
