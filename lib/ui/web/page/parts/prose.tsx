import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { plainText } from "../../../../protocol/text.ts";
import { useModule } from "../model/hooks.ts";

const loadMarkdown = () => import("./markdown.tsx");
const HAS_MARKS = /[`*|]|^\s*([-+#>]|\d+\.)|:\/\//m;
const MARKDOWN_MAX_CHARS = 50_000;

/** What an agent or a person wrote. It is shown as plain text until the reader of Markdown has come, if it needs that. */
export function Prose({ text }: { text: string }): VNode {
  const needsReader = text.length <= MARKDOWN_MAX_CHARS && HAS_MARKS.test(text);
  const reader = useModule(needsReader ? loadMarkdown : undefined).value;
  return useMemo(() => {
    const plain = plainText(text).trim();
    return (
      <div class="prose">{needsReader && reader ? reader.renderMarkdown(plain) : <p class="verbatim">{plain}</p>}</div>
    );
  }, [text, reader]);
}
