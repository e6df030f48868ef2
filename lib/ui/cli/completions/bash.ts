import type { CommandCompletion, CompletionTree, Offer } from "./tree.ts";

function action(offer: Offer): string {
  if (offer === "nothing") return ":";
  if (offer === "files") return "_roost_files";
  return "live" in offer ? `_roost_live ${offer.live}` : `_roost_words '${offer.choices.join(" ")}'`;
}

function spellings({ name, short }: { name: string; short: string | undefined }): string[] {
  return short ? [`--${name}`, `-${short}`] : [`--${name}`];
}

function flagCase({ name, flags, takesCommand }: CommandCompletion): string {
  const all = flags.map(({ name }) => `--${name}`).join(" ");
  const valued = flags.filter(({ value }) => value).flatMap(spellings).join(" ");
  return `    '${name}') flags='${all}' valued='${valued}'${takesCommand ? " runs=1" : ""} ;;`;
}

/** A slot is a flag's name or a positional's number. */
function slotCases({ name, flags, positionals }: CommandCompletion): string[] {
  const slots = [
    ...flags.flatMap((flag) => spellings(flag).map((slot) => ({ slot, offer: flag.value?.offer ?? "nothing" }))),
    ...positionals.map(({ offer, repeats }, index) => ({ slot: repeats ? "[0-9]*" : String(index), offer })),
  ];
  return slots.filter(({ offer }) => offer !== "nothing").map(({ slot, offer }) =>
    `    '${name} '${slot}) ${action(offer)} ;;`
  );
}

/** Keeps to bash 3.2, which macOS ships, and needs no bash-completion package. */
export function script({ families, commands }: CompletionTree): string {
  const familyCases = [...families].map(([family, words]) =>
    `    '${family}') _roost_words '${
      [...words.keys(), "--help", ...family ? [] : ["--version"]].join(" ")
    }'; return ;;`
  );
  return `# bash completions for roost

_roost_words() { COMPREPLY=($(compgen -W "$1" -- "$cur")); }

_roost_files() { compopt -o default 2>/dev/null || COMPREPLY=($(compgen -f -- "$cur")); }

# Names are other people's text: they are quoted, and never given to compgen, which would expand them.
_roost_live() {
  local value rest
  while IFS=$'\\t' read -r value rest; do
    printf -v value %q "$value"
    if [[ $value == "$cur"* ]]; then COMPREPLY+=("$value"); fi
  done < <("\${COMP_WORDS[0]/#\\~/$HOME}" completions bash --values "$1" 2>/dev/null)
}

_roost() {
  local cur=\${COMP_WORDS[COMP_CWORD]} name= flags= valued= runs= flag= ended= count=0 at=1
  COMPREPLY=()
  while ((at < COMP_CWORD)) && [[ " ${[...families.keys()].join(" ")} " == *" $name "* ]]; do
    [[ \${COMP_WORDS[at]} == --json ]] || name=\${name:+$name }\${COMP_WORDS[at]}
    at=$((at + 1))
    [[ $name != *" "* ]] || break
  done
  case $name in
${[...familyCases, ...commands.map(flagCase)].join("\n")}
  esac
  for ((; at < COMP_CWORD; at++)); do
    if [[ $flag ]]; then [[ \${COMP_WORDS[at]} == = ]] || flag=
    elif [[ $ended || \${COMP_WORDS[at]} != -* ]]; then count=$((count + 1))
    elif [[ \${COMP_WORDS[at]} == -- ]]; then ended=$at
    elif [[ " $valued " == *" \${COMP_WORDS[at]} "* ]]; then flag=\${COMP_WORDS[at]}
    fi
  done
  if [[ $ended && $runs ]]; then
    if ((ended + 1 == COMP_CWORD)) && [[ $cur != */* ]]; then COMPREPLY=($(compgen -c -- "$cur")); else _roost_files; fi
    return
  fi
  if [[ ! $flag$ended && $cur == -* ]]; then _roost_words "$flags"; return; fi
  if [[ $flag && $cur == = ]]; then cur=; fi
  case "$name \${flag:-$count}" in
${commands.flatMap(slotCases).join("\n")}
  esac
}

complete -F _roost roost`;
}
