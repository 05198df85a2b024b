#!/bin/sh
# Delete what no step reads from the installed libraries. Every new node has to pull the image.
set -eu
cd /opt/venv/lib/python3.11/site-packages

find . \( -type d -name tests -o -name '*.c' -o -name '*.cpp' \) -prune -exec rm -r {} +
# Of AWS's several hundred services, only S3 and those that sign in are called.
find botocore/data -mindepth 1 -maxdepth 1 -type d ! -name s3 ! -name sts ! -name 'sso*' ! -name signin \
    -exec rm -r {} +

apt-get update
apt-get install --yes --no-install-recommends binutils
# `strip` can misalign a library that a wheel's builder has patched, so a copy is used only if it loads.
find . -name '*.so' -size +500k | while read -r library; do
    if strip --strip-debug -o "$library.stripped" "$library" && ldd "$library.stripped" >/dev/null; then
        mv "$library.stripped" "$library"
    fi 2>/dev/null
    rm -f "$library.stripped"
done
apt-get purge --yes --autoremove binutils
rm -rf /var/lib/apt/lists/* /var/cache/apt/*
