#!/bin/sh
# pango.sh PYTHON: install Pango, which PDFs need, unless that Python can already load it.
set -eu
"$1" -c 'import weasyprint' >/dev/null 2>&1 && exit 0
if command -v brew >/dev/null; then
    echo "PDFs need the Pango library, which is missing. Installing it with brew."
    brew install pango
elif command -v apt-get >/dev/null; then
    echo "PDFs need the Pango library, which is missing. Installing it with apt."
    [ "$(id -u)" = 0 ] && sudo="" || sudo=sudo
    $sudo apt-get update -qq
    $sudo apt-get install -y -qq libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-dejavu-core
else
    echo "PDFs need the Pango library. Install it with this system's package manager, then run make again." >&2
    exit 1
fi
