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
# A one-shot call is over before the JIT could pay, so the binary starts with it held back, and main.ts lets it go.
"$bun" build --compile --bytecode --format=esm --splitting --minify --compile-jit-policy=10 \
  --no-compile-autoload-dotenv --no-compile-autoload-bunfig "$@" main.ts ./dist/page.bundle --outfile "$outfile"
