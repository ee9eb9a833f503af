#!/usr/bin/env bash
# Usage: find-python.sh MINOR
# Prints the path of a Python 3.MINOR or later: $PYTHON if it is set, else python3, else the newest.
set -euo pipefail

needed=$1
if [[ -n ${PYTHON:-} ]]; then
    candidates=("$PYTHON")
else
    candidates=(python3 python)
    for ((minor = 20; minor >= needed; minor--)); do
        candidates+=("python3.$minor" "${PYENV_ROOT:-$HOME/.pyenv}/versions/3.$minor".*/bin/python)
    done
fi

# Debian ships Python without ensurepip, which leaves it unable to make a virtual environment.
probe="import sys, ensurepip; assert sys.version_info >= (3, $needed); print(sys.executable)"
for python in "${candidates[@]}"; do
    "$python" -c "$probe" 2>/dev/null && exit
done

cat >&2 <<END
This needs Python 3.$needed or later with its venv module, and ${PYTHON:-what is on your PATH} is not that.
Install it from https://www.python.org/downloads/ (Debian, Ubuntu: apt-get install python3-venv),
or say where it is: make PYTHON=/path/to/python3.$needed ...
END
exit 1
