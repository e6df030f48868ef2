/** Finds the calls of roost that a page of Markdown shows. */
import { readdirSync, readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";

const ROOT = new URL("../../", import.meta.url);
/** Where a call begins in a line of shell. One after `--` is another program's to run, and is checked too. */
const CALL = /(?<=^\s*(?:\$ )?|(?:&&|\||;|--|# or:) |[$<]\()roost(?= |$)/g;
const WORD = /^ +((?:"[^"]*"|'[^']*'|[^\s"'|&;<>()#])(?:"[^"]*"|'[^']*'|[^\s"'|&;<>()])*)/;

export const readPage = (path) => readFileSync(new URL(path, ROOT), "utf8");

/** Every page of the manual, new ones included. */
export function manual() {
  const docs = readdirSync(new URL("docs", ROOT), { recursive: true }).filter((name) => name.endsWith(".md"));
  return ["README.md", "CHANGELOG.md", ...docs.sort().map((name) => `docs/${name}`)];
}

export function blocksOf(text, language) {
  return new MarkdownIt().parse(text, {}).filter(({ type, info }) => type === "fence" && info === language)
    .map(({ content }) => content);
}

/** The words of each call in a line of shell, as they are written. */
export function callsIn(line) {
  return [...line.matchAll(CALL)].map(({ index }) => {
    const words = [];
    for (let rest = line.slice(index + "roost".length), word; (word = WORD.exec(rest));) {
      words.push(word[1]);
      rest = rest.slice(word[0].length);
    }
    return words;
  });
}

export const unquoted = (word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");

/** Each call as `{written, isMention}`. A mention stands in a sentence or a table, and may leave arguments out. */
export function shownIn(text) {
  const calls = (lines, isMention) => lines.flatMap(callsIn).map((written) => ({ written, isMention }));
  return new MarkdownIt().parse(text, {}).flatMap(({ type, info, content, children }) => {
    if (type === "inline") {
      return calls(children.filter(({ type }) => type === "code_inline").map(({ content }) => content), true);
    }
    if (type !== "fence") return [];
    const lines = content.replaceAll("\\\n", " ").split("\n");
    if (info === "sh") return calls(lines, false);
    return calls(lines.filter((line) => line.startsWith("$ ")), false);
  });
}
