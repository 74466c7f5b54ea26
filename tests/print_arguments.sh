#!/bin/sh
# Stands in for Python behind the gate: says what the gate would have run.
printf '%s\0' "$@"
