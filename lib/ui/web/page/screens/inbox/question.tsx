import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { InboxItem } from "../../../../../protocol/shapes.ts";
import { excerpt } from "../../../../../protocol/text.ts";
import { latestOutput } from "../../../../app/live/follow_log.ts";
import { spelledOut } from "../../../../text/patch_text.ts";
import { useQuery } from "../../model/hooks.ts";
import { link } from "../../model/model.ts";
import { Button } from "../../parts/button.tsx";
import { Composer } from "../../parts/composer.tsx";
import { Prose } from "../../parts/prose.tsx";

const PERMISSION_WORDS = new Map([["yes", "Allow once"], ["no", "Refuse"]]);

/** The command or the edit, character for character, since that is what the user allows. */
function Permission({ text }: { text: string }): VNode {
  const [title, ...lines] = spelledOut(text).split("\n");
  const classOf = (line: string): string => line.startsWith("+ ") ? "added" : line.startsWith("- ") ? "removed" : "";
  return (
    <>
      <h2 class="verbatim">{title}</h2>
      {lines.length > 0 && (
        <pre
          class="exhibit"
          tabIndex={0}
        >{lines.map((line, at) => <span key={at} class={classOf(line)}>{`${line}\n`}</span>)}</pre>
      )}
    </>
  );
}

function LatestOutput({ session }: { session: string }): VNode {
  const { value, error } = useQuery(() => latestOutput(link, session), (news) => news.session === session);
  return <pre class="exhibit" tabIndex={0}>{error ?? (value && (value.join("\n") || "It has written nothing"))}</pre>;
}

/** A question or a permission prompt, with every way to answer it. */
export function Question({ item, hasContext = true }: { item: InboxItem; hasContext?: boolean }): VNode {
  const { id, kind, session, subject, text, choices, suggestion, at } = item;
  const [showsOutput, setShowsOutput] = useState(false);
  const isPermission = kind === "permission";
  const answer = async (text: string): Promise<string> => {
    const { question } = await link.call("reply", { session: session!, question: id, text });
    return `Answered ${subject}: ${excerpt(question?.answer ?? text, 60)}`;
  };
  const takesReason = isPermission && choices.includes("no");
  return (
    <>
      {isPermission ? <Permission text={text} /> : (
        <div class="asked">
          <Prose text={text} />
        </div>
      )}
      {hasContext && (
        <details onToggle={({ currentTarget }) => setShowsOutput(currentTarget.open)}>
          <summary>Its latest output</summary>
          {showsOutput && <LatestOutput session={session!} />}
        </details>
      )}
      {suggestion && (
        <div class="callout review">
          <p class="grows">The concierge suggests: {suggestion}</p>
          <Button hotkey="s" run={() => answer(suggestion)}>Answer so</Button>
        </div>
      )}
      {choices.length > 0 && (
        <div class="actions choices">
          {choices.map((choice, at) => (
            <Button
              key={choice}
              look={isPermission && choice === "yes" ? "primary" : undefined}
              hotkey={at < 9 ? String(at + 1) : undefined}
              run={() => answer(choice)}
            >
              {isPermission && PERMISSION_WORDS.get(choice) || choice}
            </Button>
          ))}
        </div>
      )}
      <Composer
        draftKey={`question ${id} ${at}`}
        label={takesReason ? "Refuse with a reason" : choices.length > 0 ? "Answer in your own words" : "Your answer"}
        verb="Answer"
        send={(text) => answer(takesReason ? `no: ${text}` : text)}
      />
    </>
  );
}
