/** Markdown as elements. No HTML is ever parsed, nothing is fetched, and no part of the text is hidden. */
import MarkdownIt, { type Token } from "markdown-it";
import { type ComponentChild, h } from "preact";

// A reference's definition and a path's backslash would not be shown, and an image would be fetched.
const reader = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable([
  "reference",
  "image",
  "entity",
  "escape",
]);
reader.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const TAGS = new Set("p ul ol li blockquote strong em s table thead tbody tr th td".split(" "));

/** Whether what Markdown takes for emphasis is part of a name, a glob or a product, as in `pkg/__init__.py`. */
function isLiteral({ tag, markup }: Token, before: ComponentChild, [first]: ComponentChild[]): boolean {
  if (tag !== "em" && tag !== "strong") return false;
  return markup.startsWith("_") || (typeof before === "string" && /[\w/.]$/.test(before)) ||
    (typeof first === "string" && /^[/.]/.test(first));
}

function wrap(opener: Token, before: ComponentChild, children: ComponentChild[]): ComponentChild {
  const { tag, hidden, markup, info } = opener;
  if (isLiteral(opener, before, children)) return [markup, children, markup];
  // An answer may name an item by its number, so each keeps its own.
  if (tag === "li" && info) return <li value={info}>{children}</li>;
  if (tag === "a") {
    const href = String(opener.attrGet("href"));
    const target = /^https?:\/\//i.test(href) ? <a href={href} target="_blank" rel="noreferrer">{href}</a> : href;
    // The words of a link could name another place than it leads to.
    const title = opener.attrGet("title");
    return markup === "linkify" || markup === "autolink" ? target : [children, " (", target, title && ` ${title}`, ")"];
  }
  if (/^h\d$/.test(tag)) return <p class="subhead">{children}</p>;
  return hidden || !TAGS.has(tag) ? children : h(tag, null, children);
}

function leaf({ type, content, children }: Token): ComponentChild {
  if (type === "inline") return nest(children!);
  if (type === "fence" || type === "code_block") return <pre>{content}</pre>;
  if (type === "code_inline") return <code>{content}</code>;
  if (type === "hr") return <hr />;
  return type.endsWith("break") ? <br /> : content;
}

function nest(tokens: Token[]): ComponentChild[] {
  const open: { opener?: Token; children: ComponentChild[] }[] = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting === 1) open.push({ opener: token, children: [] });
    else {
      const closed = token.nesting === -1 ? open.pop() : undefined;
      const { children } = open.at(-1)!;
      const child = closed ? wrap(closed.opener!, children.at(-1), closed.children) : leaf(token);
      if (child !== "") children.push(child);
    }
  }
  return open[0]!.children;
}

/** A table drops the cells that its head has no column for, such as the rest of a command with a pipe. */
function dropsCells(tokens: Token[], lines: string[]): boolean {
  const lettersOf = (texts: string[]): number => texts.join("").match(/\p{L}/gu)?.length ?? 0;
  return tokens.some(({ type, map }, at) => {
    if (type !== "tr_open") return false;
    let end = at;
    while (tokens[end]!.type !== "tr_close") end++;
    return lettersOf(lines.slice(...map!)) > lettersOf(tokens.slice(at, end).map(({ content }) => content));
  });
}

export function renderMarkdown(text: string): ComponentChild {
  const tokens = reader.parse(text, {});
  return dropsCells(tokens, text.split("\n")) ? <p class="verbatim">{text}</p> : nest(tokens);
}
