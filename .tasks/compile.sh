#!/bin/sh
# Compiles roost. `deno task build` and `deno task package` both call this, so every step and flag of a build belongs here.
# Usage, from the project's root: compile.sh OUTFILE [MORE FLAGS OF BUN]
set -eu
outfile=$1
shift
bun=./node_modules/bun/bin/bun.exe

mkdir -p dist
# The web page goes in as one file of text, which only `roost web` reads.
"$bun" lib/ui/web/bundle_page.ts > dist/page.bundle
"$bun" build --compile --bytecode --format=esm --splitting --minify \
  --no-compile-autoload-dotenv --no-compile-autoload-bunfig "$@" main.ts ./dist/page.bundle --outfile "$outfile"
