#!/bin/sh
# Puts roost in $PREFIX/bin (default: ~/.local/bin). Usage: install.sh [BINARY]; the default lies beside this script.
set -eu

binary=${1:-$(dirname "$0")/roost}
prefix=${PREFIX:-$HOME/.local}
# Some shells leave the tilde in PREFIX=~/x as it is.
case $prefix in "~" | "~/"*) prefix=$HOME${prefix#"~"} ;; esac

fail() {
  printf 'Cannot install roost: %s\n' "$1" >&2
  exit 1
}

[ -f "$binary" ] || fail "$binary is missing"
mkdir -p -- "$prefix/bin" && bin=$(CDPATH='' cd -- "$prefix/bin" && pwd) && draft=$(mktemp "$bin/.roost.XXXXXX") ||
  fail "$prefix/bin is not writable. Set PREFIX to a folder of your own"
trap 'rm -f "$draft"' EXIT
trap 'exit 1' HUP INT TERM
[ ! -d "$bin/roost" ] || fail "$bin/roost is a folder. Move it away"

# Copied aside, tried, and then renamed: running processes keep the old file, and nobody starts half of the new one.
cp -- "$binary" "$draft" || fail "the copy to $bin failed. Is the disk full?"
chmod 755 "$draft"
version=$(unset BUN_BE_BUN BUN_OPTIONS && "$draft" --version) || fail "$binary does not run on this machine ($(uname -sm))"
[ -e "$bin/roost" ] && replaces=yes || replaces=
mv -f "$draft" "$bin/roost"

printf 'Installed %s as %s\n' "$version" "$bin/roost"
case :$PATH: in
  *:"$bin":* | *:"$bin/":*) ;;
  *) printf 'Add it to your PATH: export PATH="%s:$PATH"\n' "$bin" ;;
esac
if [ -n "${BUN_BE_BUN:-}${BUN_OPTIONS:-}" ]; then
  echo "BUN_BE_BUN or BUN_OPTIONS is set, and roost's runtime would obey it. Use: alias roost='env -u BUN_BE_BUN -u BUN_OPTIONS roost'"
fi
if [ "$replaces" ]; then
  echo 'A daemon that is running keeps the old version until `roost shutdown --keep-sessions`, which interrupts no agent.'
fi
