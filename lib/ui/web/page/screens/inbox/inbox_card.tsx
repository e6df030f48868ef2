import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { InboxItem } from "../../../../../protocol/shapes.ts";
import { gistOf, plainText, repositoryName } from "../../../../../protocol/text.ts";
import { letSettle } from "../../model/hooks.ts";
import { addressOf, headlineOf, keyOf } from "../../model/inbox_items.ts";
import { link, model } from "../../model/model.ts";
import { to } from "../../model/route.ts";
import { Button, LinkButton } from "../../parts/button.tsx";
import { Icon, type IconName } from "../../parts/icon.tsx";
import { Ago, Facts, Sentence } from "../../parts/pieces.tsx";
import { Prose } from "../../parts/prose.tsx";
import { askToResume } from "../fleet/pool_actions.tsx";
import { runVerb } from "../task/verbs.ts";
import { Question } from "./question.tsx";

const KINDS: Record<InboxItem["kind"], [label: string, IconName, tone: string]> = {
  question: ["Question", "question", "waiting"],
  permission: ["Permission", "permission", "waiting"],
  review: ["Review", "review", "review"],
  approval: ["Proposed task", "plan", "claimed"],
  plan: ["Proposed plan", "plan", "claimed"],
  failed: ["Failed", "failed", "failed"],
  notice: ["Notice", "notice", "ready"],
};

function Body({ item }: { item: InboxItem }): VNode {
  const { kind, id, subject, text, session, pool, task } = item;
  if (kind === "question" || kind === "permission") return <Question item={item} />;
  if (kind === "notice") {
    return (
      <>
        <p class="verbatim">
          <Sentence text={plainText(text)} />
        </p>
        <div class="actions">
          {pool !== null && <Button icon="play" run={() => askToResume(pool)}>Resume pool {pool}</Button>}
          {task !== null && <LinkButton href={to(`task/${task}`)}>Open the task</LinkButton>}
          {session && <LinkButton href={to(`session/${session}`)}>Open the session</LinkButton>}
          <Button hotkey="x" run={() => link.call("dismiss", { id })}>Dismiss</Button>
        </div>
      </>
    );
  }
  const ref = { id, title: subject, phase: kind === "failed" ? "failed" as const : "blocked" as const };
  const href = addressOf(item);
  return (
    <>
      <h2>
        <a href={href} aria-keyshortcuts="Enter">{kind !== "plan" && <span class="id">#{id}</span>} {subject}</a>
      </h2>
      {text && (
        <div class="clamped">
          {kind === "failed" ? <p class="verbatim">{plainText(gistOf(text))}</p> : <Prose text={text} />}
        </div>
      )}
      <div class="actions">
        {kind === "review" && <LinkButton look="primary" href={href} hotkey="d">Review the change</LinkButton>}
        {kind === "plan" && <LinkButton look="primary" href={href}>Read the plan</LinkButton>}
        {kind === "approval" && <Button look="primary" hotkey="y" run={() => runVerb("approve", ref)}>Approve</Button>}
        {kind === "failed" && <Button look="primary" run={() => runVerb("reopen", ref)}>Try again</Button>}
        {kind === "failed" && <LinkButton href={to(`task/${id}/log`)} hotkey="l">Read the log</LinkButton>}
        {(kind === "failed" || kind === "approval") && (
          <Button look="quiet" hotkey="x" run={() => runVerb("drop", ref)}>Drop</Button>
        )}
      </div>
    </>
  );
}

export function InboxCard({ item }: { item: InboxItem }): VNode {
  const { kind, subject, session, task, board, at } = item;
  const [label, icon, tone] = KINDS[kind];
  const card = useRef<HTMLElement>(null);
  const lastTop = useRef<number | undefined>(undefined);
  const { items } = model.inbox!;
  useLayoutEffect(() => {
    const element = card.current!;
    const moved = (lastTop.current ?? element.offsetTop + 6) - element.offsetTop;
    lastTop.current = element.offsetTop;
    if (moved === 0) return;
    letSettle(element);
    if (matchMedia("(prefers-reduced-motion)").matches) return;
    element.animate({ translate: [`0 ${moved}px`, "0 0"] }, { duration: 220, easing: "ease-out" });
  }, [items.slice(0, items.indexOf(item)).map(keyOf).join()]);
  const isSaid = kind === "question" || kind === "permission" || kind === "notice";
  return (
    <article ref={card} class="card inbox-card" aria-label={headlineOf(item)} tabIndex={-1} data-item>
      <header>
        <span class={`badge ${tone}`}>
          <Icon name={icon} />
          {label}
        </span>
        <Facts>
          {isSaid && (session ? <a href={to(`session/${session}`)}>{subject}</a> : subject)}
          {item.host}
          {isSaid && task !== null && <a href={to(`task/${task}`)}>#{task}</a>}
          {board !== model.board && repositoryName(board)}
        </Facts>
        <a class="soft when" href={addressOf(item)}>
          <Ago at={at} />
        </a>
      </header>
      <Body item={item} />
    </article>
  );
}
