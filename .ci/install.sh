# shellcheck shell=bash

# apt_install PROGRAM=PACKAGE...: installs the package of each program that is missing.
apt_install() {
  local pair missing=() sudo=()
  for pair in "$@"; do
    command -v "${pair%%=*}" >/dev/null || missing+=("${pair#*=}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" -eq 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
}

# conda_program NAME=VERSION [PROGRAM]: prints the program's path, from conda-forge if it is missing.
# The prefix stays off PATH, where its own git would hide the machine's.
conda_program() {
  local program=${2:-${1%%=*}} prefix=$PWD/target/${1%%=*}
  command -v "$program" && return
  if [ ! -x "$prefix/bin/$program" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "error: these tests need $program; install that, or micromamba" >&2
      return 1
    fi
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$1" >&2 || return
  fi
  echo "$prefix/bin/$program"
}

node_tools=$PWD/target/node/tools

# Puts Node.js, the agents' clients and the checkers of .ci/clients on PATH.
install_node_tools() {
  PATH=$node_tools/node_modules/.bin:$PWD/target/node/runtime/bin:$PATH
  if ! node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
                process.exit(major * 100 + minor >= 2219 ? 0 : 1)' 2>/dev/null; then
    if ! command -v micromamba >/dev/null; then
      echo "error: pi needs Node.js 22.19 or later; install that, or micromamba" >&2
      exit 1
    fi
    micromamba create --quiet --yes --prefix "$PWD/target/node/runtime" --channel conda-forge nodejs=22.22
    hash -r
  fi
  mkdir -p "$node_tools"
  cp .ci/clients/{.npmrc,package.json,package-lock.json,tsconfig.json} "$node_tools"
  cmp -s "$node_tools"/{package-lock.json,node_modules/installed-lock.json} || (
    cd "$node_tools" || exit
    npm ci
    # The one install script that is needed: it puts this platform's binary in place.
    node node_modules/@anthropic-ai/claude-code/install.cjs
    cp package-lock.json node_modules/installed-lock.json
  )
}

# Puts the programs that check Python, and that build and install a wheel, on PATH.
install_python_tools() {
  local venv=$PWD/target/python
  PATH=$PATH:$venv/bin
  [ ! -x "$venv/bin/mypy" ] || return 0
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv=python3-venv
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check 'maturin>=1.9,<2' pipx uv 'ruff==0.16.*' mypy
}
