import type { VNode } from "preact";
import { hasEnded, type Session } from "../../../../../protocol/shapes.ts";
import { counted } from "../../../../../protocol/text.ts";
import { takesMessages } from "../../../../app/offers.ts";
import { tokenCount } from "../../../../text/facts.ts";
import { dollars } from "../../../../text/text.ts";
import { isWide, letSettle, useQuery } from "../../model/hooks.ts";
import { link, model } from "../../model/model.ts";
import { go, to } from "../../model/route.ts";
import { Button, LinkButton } from "../../parts/button.tsx";
import { Composer, useUnsent } from "../../parts/composer.tsx";
import { openForm } from "../../parts/dialog.tsx";
import { Callout, Facts, Pending, StateBadge } from "../../parts/pieces.tsx";
import { Transcript } from "../../parts/transcript.tsx";
import { Question } from "../inbox/question.tsx";

function SessionActions({ session }: { session: Session }): VNode {
  const { id, name, task, kind } = session;
  const ask = (verb: string, intro: string, submit: () => Promise<string>) => () =>
    openForm({ title: `${verb} ${name}?`, intro, verb, look: verb === "Restart" ? "primary" : "danger", submit });
  const stop = ask(
    "Stop",
    `Every process that it started ends.${task ? ` Task #${task} reopens.` : ""}`,
    () => link.call("stop", { session: id }).then(() => `Stopping ${name}`),
  );
  const restart = ask(
    "Restart",
    "It runs again as it was first started.",
    () => link.flow("respawn", { session: id }).then(() => `Restarting ${name}`),
  );
  const remove = ask("Remove", "Its log is deleted.", async () => {
    await link.call("rm", { session: id });
    go(to("fleet"));
    return `Removed ${name}`;
  });
  if (!hasEnded(session)) return <Button run={stop}>Stop</Button>;
  return (
    <div class="actions">
      {kind !== "peer" && <Button run={restart}>Restart</Button>}
      <Button run={remove}>Remove</Button>
    </div>
  );
}

/** The box that steers it. While it asks, the box gives way to the question, unless a message is half written. */
function Steering({ session, isAsking }: { session: Session; isAsking: boolean }): VNode | null {
  const { id, name, task, reason, queued } = session;
  const draftKey = `session ${id}`;
  const [unsent] = useUnsent(draftKey);
  if (isAsking && !unsent) return null;
  if (hasEnded(session)) return <Callout tone="ready" text={reason ? `It has ended: ${reason}` : "It has ended."} />;
  // `reply` would take the text for the answer to a question that came while it was typed.
  const target = takesMessages(session) ? id : task === null ? undefined : `#${task}`;
  if (!target) return <p class="soft">It takes no messages{session.kind === "worker" && " while it has no task"}.</p>;
  const send = (text: string): Promise<string> =>
    link.call("send", { session: target, text }).then(({ message }) =>
      target === id ? `Sent to ${name}` : message.caveat ?? `Whoever works task ${task} is told`
    );
  return (
    <>
      {queued > 0 && <small class="soft">{counted(queued, "message")} on the way to it</small>}
      <Composer draftKey={draftKey} label={`Tell ${name}`} verb="Send" send={send} />
    </>
  );
}

export function SessionScreen({ id }: { id: string }): VNode {
  const answer = useQuery(
    () => link.call("session", { session: id }),
    (news) => news.session === id || news.kind === "task",
  );
  const session = answer.value?.session;
  if (!session) return <Pending {...answer} />;
  const { name, state, agent, task, tokens, costUsd, sandbox } = session;
  const asked = model.inbox?.items.find((item) =>
    item.session === session.id && (item.kind === "question" || item.kind === "permission")
  );
  return (
    <div class="screen narrow">
      <header class="subject sticks">
        <LinkButton look="quiet" icon="left" label="To the fleet" href={to("fleet")} />
        <div class="grows">
          <h1>{name}</h1>
          <Facts>
            <StateBadge state={state} />
            {task !== null && <a href={to(`task/${task}`)}>#{task}</a>}
            {agent}
            {session.host}
            {tokens > 0 && isWide() && `${tokenCount(tokens)} tokens`}
            {costUsd > 0 && dollars(costUsd)}
            {sandbox === "on" && "sandboxed"}
          </Facts>
        </div>
        <SessionActions session={session} />
      </header>
      <Transcript source={{ session: session.id }} isAgent={agent !== null} />
      <div class="dock">
        {asked && (
          <div
            key={asked.id}
            ref={letSettle}
            class="stack close"
            role="group"
            aria-label="Its question"
            tabIndex={-1}
            data-item
          >
            <Question item={asked} hasContext={false} />
          </div>
        )}
        <Steering session={session} isAsking={asked !== undefined} />
      </div>
    </div>
  );
}
