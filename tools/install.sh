#!/usr/bin/env bash
# Installs pinned conda-forge packages under tools/, without root. Does nothing if they are there.
# Usage: tools/install.sh NAME LIST...     puts the packages of tools/lists/LIST.txt in tools/NAME
# In a list, pip:NAME is a package from PyPI, and pip-alone:NAME one without its dependencies.
set -euo pipefail

if (($# < 2)); then
  echo "Usage: tools/install.sh NAME LIST..." >&2
  exit 2
fi
tools=$(cd "$(dirname "$0")" && pwd)
prefix=$tools/$1
shift

micromamba_release=2.3.3-0
micromamba_sha256=9496f94a8b78c536573c93d946ec9bba74bd9ff79ee55aaa4b546e30db8f511b

fail() {
  echo "tools/install.sh: ERROR: $*" >&2
  exit 1
}

find_installer() {
  local name own=$tools/micromamba
  for name in micromamba mamba conda "$own"; do
    command -v "$name" && return
  done
  [[ $(uname -m) == x86_64 ]] || fail "found no micromamba, mamba or conda. Install one of them and put it on PATH."
  local url=https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_release/micromamba-linux-64
  echo "Downloading micromamba $micromamba_release" >&2
  if ! curl -fsSL --connect-timeout 20 -o "$own.tmp" "$url" || [[ $(sha256sum <"$own.tmp") != "$micromamba_sha256 "* ]]; then
    rm -f "$own.tmp"
    fail "found no micromamba, mamba or conda, and could not get micromamba from $url." \
      "Install one of them and put it on PATH, or see INSTALL for building with your own libraries."
  fi
  chmod +x "$own.tmp"
  mv "$own.tmp" "$own"
  echo "$own"
}

mapfile -t packages < <(for list in "$@"; do grep -v '^#' "$tools/lists/$list.txt"; done)
[[ $(uname -m) != aarch64 ]] || packages=("${packages[@]/_linux-64=/_linux-aarch64=}")
record=$prefix/timbre-packages.txt
# What was installed with further lists serves too.
[[ -f $record && "$(<"$record") " == "${packages[*]} "* ]] && exit 0
[[ $(uname -sm) =~ ^Linux\ (x86_64|aarch64)$ ]] ||
  fail "the pinned packages are for Linux on x86-64 and aarch64. See INSTALL for building with your own libraries."

# install_with_pip KIND [OPTION]...
install_with_pip() {
  local names
  mapfile -t names < <(printf '%s\n' "${packages[@]}" | sed -n "s/^$1://p")
  ((${#names[@]} == 0)) || "$prefix/bin/python" -m pip install --quiet --only-binary :all: "${@:2}" "${names[@]}" >&2 ||
    fail "pip could not install ${names[*]}. Check the network and run make again."
}

installer=$(find_installer)
mapfile -t conda_packages < <(printf '%s\n' "${packages[@]}" | grep -vE '^pip(-alone)?:')
echo "Installing ${packages[*]} in $prefix" >&2
# The record is written last, so an interrupted installation starts over.
rm -rf "$prefix"
"$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${conda_packages[@]}" >&2 ||
  fail "$installer could not install them. Check the network and run make again."
install_with_pip pip
install_with_pip pip-alone --no-deps
echo "${packages[*]}" >"$record"
