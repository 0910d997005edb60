#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
cd "$(dirname "$0")"
umask 022
mapfile -t packages <packages.txt # the checker, and the course's kit

export DEBIAN_FRONTEND=noninteractive PIP_NO_CACHE_DIR=1
apt-get update
apt-get install -y --no-install-recommends python3 python3-venv libseccomp2
"${PYTHON:-/usr/bin/python3}" -m venv venv
venv/bin/python -m pip install --upgrade pip
venv/bin/pip install --no-deps --index-url "${TORCH_INDEX:-https://download.pytorch.org/whl/cpu}" "$(grep -m1 ^torch requirements.txt)" ||
    echo "The CPU build of torch could not be fetched. The usual one needs more memory, so give the container 1.5 GB."
venv/bin/pip install -r requirements.txt
venv/bin/python -m compileall -q "${packages[@]}" grader
venv/bin/python prepare.py keys

# Students' code gets an account that can read only what runs it.
account=${CBOW_ACCOUNT:-cbow-student}
id -u "$account" >/dev/null 2>&1 || useradd --system --no-create-home --shell /usr/sbin/nologin "$account"
echo "$account" >account
chmod go= ./* grader/*
chmod go=rx . grader
chmod -R go=rX "${packages[@]}" grader/execution grader/__init__.py
chmod go=rx venv

venv/bin/python prepare.py trial
