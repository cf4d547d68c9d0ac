#!/bin/sh
# Rustdoc's JSON output is unstable. Unlocking it here, and not for all of cargo, keeps build scripts from running again.
RUSTC_BOOTSTRAP=1 exec rustdoc -Z unstable-options --output-format json "$@"
