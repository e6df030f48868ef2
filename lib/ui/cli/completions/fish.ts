import type { CommandCompletion, CompletionTree, Offer } from "./tree.ts";

function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&")}'`;
}

function action(offer: Offer): string {
  if (offer === "nothing") return "";
  if (offer === "files") return " -F";
  return ` -k -a ${quoted("live" in offer ? `(__roost_live ${offer.live})` : offer.choices.join(" "))}`;
}

function rule(condition: string, rest: string): string {
  return `complete -c roost -n ${quoted(condition)}${rest}`;
}

function commandRules({ name, flags, positionals, takesCommand }: CommandCompletion): string[] {
  const valued = flags.filter(({ value }) => value).flatMap(({ name, short }) => [`--${name}`, short && `-${short}`]);
  return [
    ...flags.map(({ name: flag, short, help, value }) =>
      rule(
        `__roost_in "${name}"`,
        ` -l ${flag}${short ? ` -s ${short}` : ""}${value ? ` -x${action(value.offer)}` : ""} -d ${quoted(help)}`,
      )
    ),
    ...positionals.flatMap(({ offer, repeats }, index) => {
      const place = `test (__roost_count ${valued.filter(Boolean).join(" ")}) -${repeats ? "ge" : "eq"}`;
      const condition = `__roost_in "${name}"; and ${place} ${name.split(" ").length + index}`;
      return offer === "nothing" ? [] : rule(condition, action(offer));
    }),
    ...takesCommand
      ? [rule(`__roost_in "${name}"; and contains -- -- (commandline -opc)`, " -a '(__roost_command_line)'")]
      : [],
  ];
}

export function script({ families, commands }: CompletionTree): string {
  const familyRules = [...families].flatMap(([family, words]) =>
    [...words].map(([word, summary]) => rule(`__roost_after "${family}"`, ` -a ${word} -d ${quoted(summary)}`))
  );
  return `# fish completions for roost

function __roost_words
    string match -v -- --json (commandline -opc)[2..]
end

function __roost_after
    set -l words (__roost_words)
    test "$words" = $argv[1]
end

function __roost_in
    set -l words (__roost_words)
    string match -q -- "$argv[1] *" "$words "
end

# The words so far that are neither flags nor the values of the flags given.
function __roost_count
    set -l count 0
    set -l last ''
    for word in (commandline -opc)[2..]
        if not contains -- $last $argv; and not string match -q -- '-*' $word
            set count (math $count + 1)
        end
        set last $word
    end
    echo $count
end

function __roost_live
    set -l program (string replace -r '^~' $HOME -- (commandline -opc)[1])
    $program completions fish --values $argv[1] 2>/dev/null
end

function __roost_command_line
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct) | string collect -a)
end

complete -c roost -e
complete -c roost -f
${
    [rule('__roost_after ""', " -l version -d 'Print the version'"), ...familyRules, ...commands.flatMap(commandRules)]
      .join("\n")
  }`;
}
