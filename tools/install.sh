#!/usr/bin/env bash
# Installs pinned conda-forge packages under tools/, without root. Does nothing if they are there.
# Usage: tools/install.sh NAME LIST...     puts the packages of tools/lists/LIST.txt in tools/NAME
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
record=$prefix/timbre-packages.txt
[[ -f $record && $(<"$record") == "${packages[*]}" ]] && exit 0
[[ $(uname -sm) == "Linux x86_64" ]] || fail "the pinned packages are for Linux on x86-64. See INSTALL for building with your own libraries."

installer=$(find_installer)
echo "Installing ${packages[*]} in $prefix" >&2
# The record is written last, so an interrupted installation starts over.
rm -rf "$prefix"
"$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2 ||
  fail "$installer could not install them. Check the network and run make again."
echo "${packages[*]}" >"$record"
