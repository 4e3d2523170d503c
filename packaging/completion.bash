# shellcheck shell=bash
# Completion for Tracer's tools. It reads the tool's own --help, so that the two cannot differ.
_tracer() {
  local tool=${1/#\~\//$HOME/} word=$2 previous=$3 line names name argument options=()
  local pattern='^ +(-[-,[:alnum:]]+)( ([^ ]+))?'
  COMPREPLY=()
  while IFS= read -r line; do
    [[ $line =~ $pattern ]] || continue
    IFS=, read -ra names <<<"${BASH_REMATCH[1]}"
    for name in "${names[@]}"; do
      [[ $name == "$word"* ]] && options+=("$name")
      [[ $name == "$previous" ]] && argument=${BASH_REMATCH[3]}
    done
  done < <("$tool" --help 2>/dev/null)

  if [[ ${argument:-} == FILE ]]; then
    compopt -o default 2>/dev/null
  elif [[ $word == -* ]]; then
    COMPREPLY=("${options[@]}")
  fi
}
complete -F _tracer tracer-pub tracer-sub tracer-ls tracer-node tracer-bench
