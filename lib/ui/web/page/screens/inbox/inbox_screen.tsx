import type { VNode } from "preact";
import { counted } from "../../../../../protocol/text.ts";
import { totalOf } from "../../../../text/facts.ts";
import { keyOf } from "../../model/inbox_items.ts";
import { model } from "../../model/model.ts";
import { to } from "../../model/route.ts";
import { Button, LinkButton } from "../../parts/button.tsx";
import { Callout, Empty, grouped, Heading, Pending } from "../../parts/pieces.tsx";
import { FirstSteps } from "../board/first_steps.tsx";
import { Stalls } from "../fleet/stalls.tsx";
import { InboxCard } from "./inbox_card.tsx";

function Nothing(): VNode {
  const { tasks, sessions } = model.live.overview;
  if (totalOf(tasks) === 0) return <FirstSteps />;
  const lead = sessions.working > 0 ? `${counted(sessions.working, "session")} at work. ` : "";
  return (
    <Empty
      icon="done"
      title="Nothing needs you"
      text={`${lead}Questions, reviews and failures come here as they happen.`}
    >
      <LinkButton href={to("fleet")} icon="fleet">Watch the fleet</LinkButton>
    </Empty>
  );
}

/** @param only The key of the one item to show. */
export function InboxScreen({ only }: { only?: string }): VNode {
  if (!model.inbox) return <Pending />;
  const { items, total } = model.inbox;
  const chosen = items.find((item) => keyOf(item) === only);
  const { line, on } = model.live.concierge;
  // The inbox's own items say the rest.
  const stalls = model.live.overview.stalls.filter(({ kind }) =>
    !["question", "reviews", "proposed", "failure", "empty"].includes(kind)
  );
  return (
    <div class="screen narrow">
      <Heading
        title="Inbox"
        note={total > 0 ? `${grouped(total)} ${total === 1 ? "thing waits" : "things wait"} for you` : undefined}
      >
        {chosen && total > 1 && <LinkButton href={to("inbox")}>Show all</LinkButton>}
      </Heading>
      {only && !chosen && (
        <Callout
          tone="ready"
          text={total > items.length
            ? `That item is not among the first ${items.length}.`
            : "That item no longer waits for you."}
        />
      )}
      <div class="stack">
        {(chosen ? [chosen] : items).map((item) => <InboxCard key={keyOf(item)} item={item} />)}
      </div>
      {!chosen && total > items.length && (
        <Button run={() => model.showMoreOfInbox()}>Show more of the {grouped(total)}</Button>
      )}
      <Stalls stalls={stalls} />
      {on && line && <Callout tone="ready" text={`The concierge: ${line}`} />}
      {total === 0 && <Nothing />}
    </div>
  );
}
