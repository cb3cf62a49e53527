# shellcheck shell=bash
# What the other scripts share. It sticks to Bash 3.2, which macOS ships.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

# unless_done STAMP FINGERPRINT COMMAND...: runs the command unless it has succeeded with this fingerprint.
unless_done() {
    local stamp=$1 fingerprint=$2
    shift 2
    if [[ ! -f $stamp || $(<"$stamp") != "$fingerprint" ]]; then
        "$@"
        printf '%s\n' "$fingerprint" >"$stamp"
    fi
}

find_python() {
    local python
    for python in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    fail "Quarterdeck needs Python 3.11 or newer; install it and try again."
}

pip() { "$venv/bin/python" -m pip --quiet --disable-pip-version-check "$@" >&2; }

install_requirements() {
    local python
    if ! pip --version >/dev/null 2>&1; then
        python=$(find_python)
        "$python" -m venv "$venv" >&2 ||
            fail "Python cannot make a virtual environment; on Debian or Ubuntu, install python3-venv."
    fi
    say "Installing requirements/$1.txt in .venv"
    pip install --requirement "$root/requirements/$1.txt"
}

install_project() {
    say "Installing Quarterdeck in .venv"
    pip install --no-deps --editable "$root"
    "$venv/bin/python" -m pip check >/dev/null ||
        fail "The pinned requirements do not match pyproject.toml; run scripts/pin."
}

# prepare_venv run|dev: makes .venv hold those requirements and the project.
prepare_venv() {
    local web
    unless_done "$venv/.$1-stamp" "$root $(cksum <"$root/requirements/$1.txt")" install_requirements "$1"
    # Installing builds the web app, so a pull that changes it installs again.
    web=$(git -C "$root" rev-parse --quiet --verify HEAD:web 2>/dev/null || true)
    unless_done "$venv/.project-stamp" "$root $web $(cksum <"$root/pyproject.toml")" install_project
}
