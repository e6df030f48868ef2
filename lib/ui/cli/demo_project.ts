/** The example of `roost demo`: a small repository, its plan, and a worker that needs nothing but a shell. */

const PLAN = `# A tool that turns a title into a URL's slug

- [ ] Describe the tools in the README
  - [ ] Add count, which counts words
  - [ ] Add slug, made of the three filters
    - [ ] Add lower, which lowers capitals
    - [ ] Add dashes, which joins words
    - [ ] Add trim, which strips outer dashes
`;

const TEST_RUNNER = `expect() {
  got=$(echo "$2" | "bin/$1")
  [ "$got" = "$3" ] || { echo "FAIL: $1 gave '$got', expected '$3'"; exit 1; }
}
for file in tests/*.sh; do
  if [ -f "$file" ]; then . "./$file"; fi
done
echo "All tests pass"
`;

/** The files of the first commit. */
export const DEMO_FILES: Record<string, string> = {
  "README.md": "# slug\n",
  "PLAN.md": PLAN,
  "test.sh": TEST_RUNNER,
};

/**
 * Plays the agent: it writes each task's tool and test. Its first `slug` is wrong, so that the gate has something to
 * catch, and it puts that right only once its brief quotes the failing test. With the argument `asks` it has a question.
 * All that it can make of a reviewer's comments on lines is to copy them into their files.
 */
export const DEMO_WORKER = `brief=$(cat)
tool() {
  mkdir -p bin tests
  printf '#!/bin/sh\\n%s\\n' "$2" > "bin/$1" && chmod +x "bin/$1"
  echo "expect $1 '$3' '$4'" > "tests/$1.sh"
  echo "Wrote bin/$1 and its test"
}
case $ROOST_TASK_TITLE in
  "Add count"*)
    [ "$1" = asks ] && [ ! -f bin/count ] && words=$(roost ask "How many words is **well-known**?" --choice One --choice Two)
    if [ -f bin/count ]; then echo "Kept bin/count"
    elif [ "$words" = Two ]; then tool count "tr - ' ' | awk '{ print NF }'" "a well-known fact" 4
    else tool count "awk '{ print NF }'" "one two three" 3; fi ;;
  "Add lower"*) tool lower "tr '[:upper:]' '[:lower:]'" ROOST roost ;;
  "Add dashes"*) tool dashes "sed 's/[^[:alnum:]]\\{1,\\}/-/g'" "a, b" a-b ;;
  "Add trim"*) tool trim "sed 's/^-*//; s/-*$//'" -a-b- a-b ;;
  "Add slug"*)
    filters='cd "$(dirname "$0")" && ./lower | ./dashes'
    case $brief in *"FAIL: slug"*) filters="$filters | ./trim" ;; esac
    tool slug "$filters" "Hello, World!" hello-world ;;
  *)
    echo "# slug" > README.md
    for file in bin/*; do printf '\\n- %s' "$file"; done >> README.md
    echo >> README.md
    echo "Listed the tools" ;;
esac
printf '%s\\n' "$brief" | sed -n 's/^[> ]*- \\([^: ]*\\):[0-9]*: /\\1 /p' | while read -r file comment; do
  if [ -f "$file" ] && ! grep -qF -- "$comment" "$file"; then printf '# From the review: %s\\n' "$comment" >> "$file"; fi
done
`;
