import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../../protocol/errors.ts";
import { followLog, type LogSource } from "../../../app/live/follow_log.ts";
import { type Turn, turnsOf } from "../../../app/live/turns.ts";
import type { Answer } from "../model/hooks.ts";
import { link } from "../model/model.ts";
import { Button } from "./button.tsx";
import { Icon } from "./icon.tsx";
import { Empty, Pending } from "./pieces.tsx";
import { Prose } from "./prose.tsx";

/** A reader this near to the end is taken to follow it. */
const NEAR_END_PX = 80;
const FOLDED_LINES = 6;

function TurnView({ kind, text, output }: Turn): VNode {
  return useMemo(() => {
    if (kind === "said") return <Prose text={text} />;
    if (kind === "output") return <pre class="turn output">{text}</pre>;
    if (kind === "tool") {
      return (
        <div class="turn tool">
          <p>
            <Icon name="terminal" />
            <span>{text}</span>
          </p>
          {output && <pre class={output.startsWith("failed: ") ? "failed" : undefined}>{output}</pre>}
        </div>
      );
    }
    if (kind !== "told") return <p class={`turn ${kind}`}>{text}</p>;
    const lines = text.split("\n");
    if (lines.length <= FOLDED_LINES) return <p class="turn told verbatim">{text}</p>;
    return (
      <details class="turn told">
        <summary>
          <b>{lines.length} lines</b> {lines[0]}
        </summary>
        <p class="verbatim">{lines.slice(1).join("\n")}</p>
      </details>
    );
  }, [kind, text, output]);
}

const toEnd = (): void => scrollTo({ top: document.documentElement.scrollHeight });

/** A log as it grows. The window follows its end, unless the reader has scrolled back. */
export function Transcript({ source, isAgent }: { source: LogSource; isAgent: boolean }): VNode {
  const [answer, setAnswer] = useState<Answer<string>>({});
  const [isFollowing, setFollowing] = useState(true);
  const shown = useRef<string | undefined>(undefined);
  useLayoutEffect(
    () => followLog(link, source, (value) => setAnswer({ value }), (error) => setAnswer({ error: messageOf(error) })),
    [JSON.stringify(source)],
  );
  useEffect(() => {
    let lastTop = scrollY;
    const onScroll = (): void => {
      const isAtEnd = document.documentElement.scrollHeight - scrollY - innerHeight < NEAR_END_PX;
      if (isAtEnd || scrollY < lastTop) setFollowing(isAtEnd);
      lastTop = scrollY;
    };
    addEventListener("scroll", onScroll);
    return () => removeEventListener("scroll", onScroll);
  }, []);
  // A log that is scrolled back holds still, since its start is cut off as it grows.
  if (isFollowing) shown.current = answer.value;
  const text = shown.current;
  const turns = useMemo(() => turnsOf(text ?? "", isAgent), [text, isAgent]);
  useLayoutEffect(() => void (isFollowing && toEnd()), [text, isFollowing]);
  if (text === undefined) return <Pending {...answer} />;
  if (turns.length === 0) {
    return <Empty icon="terminal" title="No output" text="What it writes is shown here at once." />;
  }
  return (
    <div class="transcript" role="log" aria-label="Transcript" aria-live="off">
      {turns.map((turn, at) => <TurnView key={at} {...turn} />)}
      {text !== answer.value && (
        <div class="to-end">
          <Button icon="down" run={() => setFollowing(true)}>New output</Button>
        </div>
      )}
    </div>
  );
}
