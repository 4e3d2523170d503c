#!/bin/sh
# Usage: embed.sh FOLDER FILE...
# Prints a C++ initialiser for each file: its name below FOLDER, and its bytes.
set -eu
folder=$1
shift
for file; do
  octal=$(od -An -v -to1 "$file")
  printf 'file_t{"%s",\n' "${file##*"$folder"/}"
  printf '%s\n' "$octal" | sed 's/ /\\/g; s/.*/"&"/'
  printf '""sv},\n'
done
