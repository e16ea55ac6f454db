#!/bin/sh
# npm links a command before it compiles anything, and packs whatever it is to link. So it gets this file,
# which scripts/compile.mjs replaces in an install with a link to the native stub.
stub=$(dirname "$(readlink -f "$0")")/rocprof-ts
[ -x "$stub" ] && exec "$stub" "$@"
echo 'rocprof-ts: not compiled, because npm ran no install scripts. Allow those of rocprof-ts and' \
  'better-sqlite3, then run `npm rebuild -g rocprof-ts better-sqlite3`. In a checkout, run `npm run build`.' >&2
exit 1
