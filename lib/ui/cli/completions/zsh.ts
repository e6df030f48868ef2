import type { CommandCompletion, CompletionTree, Offer } from "./tree.ts";

function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** For the text within a spec of `_arguments`. */
function escaped(text: string): string {
  return text.replace(/[[\]:\\]/g, "\\$&");
}

function action(offer: Offer): string {
  if (offer === "nothing") return " ";
  if (offer === "files") return "_files";
  return "live" in offer ? ` _roost_live ${offer.live}` : `(${offer.choices.join(" ")})`;
}

function commandCase({ name, flags, positionals, takesCommand }: CommandCompletion): string {
  const specs = [
    ...flags.flatMap(({ name, short, help, value }) =>
      [`--${name}${value ? "=" : ""}`, ...short ? [`-${short}${value ? "+" : ""}`] : []].map((spelling) =>
        `*${spelling}[${escaped(help)}]${value ? `:${escaped(value.name)}:${action(value.offer)}` : ""}`
      )
    ),
    ...positionals.map(({ name, offer, repeats }) => `${repeats ? "*" : ""}:${escaped(name)}:${action(offer)}`),
  ];
  const call = ["_arguments -S :", ...specs.map(quoted)].join(" \\\n      ");
  return `    '${name}') ${takesCommand ? "_roost_command_line || " : ""}${call} ;;`;
}

/** Works both sourced and as a file named _roost in $fpath. */
export function script({ families, commands }: CompletionTree): string {
  const familyCases = [...families].map(([family, words]) => {
    const described = [...words].map(([word, summary]) => `      ${quoted(`${word}:${summary}`)}\n`).join("");
    return `    '${family}') offers=(\n${described}    ); _describe command offers ;;`;
  });
  return `#compdef roost

_roost_live() {
  local line
  local -a offers
  for line in \${(f)"$(\${~program} completions zsh --values $1 2>/dev/null)"}; do
    offers+=("\${\${\${line%%$'\\t'*}//\\\\/\\\\\\\\}//:/\\\\:}:\${line#*$'\\t'}")
  done
  _describe -V $1 offers
}

# After --, the rest is a command line of its own.
_roost_command_line() {
  local at=\${words[(ie)--]}
  (( at < CURRENT )) || return 1
  shift $at words
  (( CURRENT -= at ))
  _normal || return 0
}

_roost() {
  local program=$words[1] name=
  local -a offers families=(${[...families.keys()].map(quoted).join(" ")})
  while (( CURRENT > 2 && \${families[(Ie)$name]} )); do
    [[ $words[2] == --json ]] || name=\${name:+$name }$words[2]
    shift words
    (( CURRENT-- ))
  done
  case $name in
${[...familyCases, ...commands.map(commandCase)].join("\n")}
  esac
}

if [[ $funcstack[1] == _roost ]]; then _roost "$@"; else compdef _roost roost; fi`;
}
