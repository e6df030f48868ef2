/** Markdown as elements. No HTML is ever parsed, nothing is fetched, and no part of the text is hidden. */
import MarkdownIt, { type Token } from "markdown-it";
import { type ComponentChild, h } from "preact";

// A reference's definition would not be shown, and an image would be fetched.
const reader = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable(["reference", "image", "entity"]);
reader.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const TAGS = new Set("p ul ol li blockquote strong em s table thead tbody tr th td".split(" "));

function wrap(opener: Token, children: ComponentChild[]): ComponentChild {
  const { tag, hidden, markup } = opener;
  if (tag === "a") {
    const href = String(opener.attrGet("href"));
    const target = /^https?:\/\//i.test(href) ? <a href={href} target="_blank" rel="noreferrer">{href}</a> : href;
    // The words of a link could name another place than it leads to.
    const title = opener.attrGet("title");
    return markup === "linkify" || markup === "autolink" ? target : [children, " (", target, title && ` ${title}`, ")"];
  }
  if (/^h\d$/.test(tag)) return <p class="subhead">{children}</p>;
  return hidden || !TAGS.has(tag) ? children : h(tag, { start: opener.attrGet("start") ?? undefined }, children);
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
      open.at(-1)!.children.push(closed ? wrap(closed.opener!, closed.children) : leaf(token));
    }
  }
  return open[0]!.children;
}

export function renderMarkdown(text: string): ComponentChild[] {
  return nest(reader.parse(text, {}));
}
