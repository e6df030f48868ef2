import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunCost } from "../../../../../protocol/costs.ts";
import { formatDuration } from "../../../../../protocol/duration.ts";
import type { TaskDetails } from "../../../../../protocol/ops/tasks.ts";
import type { HistoryEntry, TaskLink } from "../../../../../protocol/shapes.ts";
import { plainText } from "../../../../../protocol/text.ts";
import { overlapsLine, price, tokenCount } from "../../../../text/facts.ts";
import { capitalized } from "../../../../text/text.ts";
import { useQuery } from "../../model/hooks.ts";
import { link } from "../../model/model.ts";
import { to } from "../../model/route.ts";
import { Button } from "../../parts/button.tsx";
import { Composer } from "../../parts/composer.tsx";
import { Ago, Callout, Facts, Section, TaskRow } from "../../parts/pieces.tsx";
import { Prose } from "../../parts/prose.tsx";

const EVENTS: Partial<Record<HistoryEntry["why"], [words: string, tone?: string]>> = {
  add: ["Added"],
  propose: ["Proposed"],
  approve: ["Approved"],
  edit: ["Edited"],
  note: ["Note", "waiting"],
  assign: ["Offered"],
  claim: ["Claimed", "claimed"],
  take: ["Taken over", "claimed"],
  worktree: ["Checked out"],
  submit: ["Submitted", "claimed"],
  revoke: ["Taken back"],
  release: ["Released"],
  retry: ["To be tried again", "waiting"],
  refund: ["Attempt given back"],
  review: ["Up for review", "review"],
  revise: ["Rejected by the reviewer", "waiting"],
  back: ["Sent back", "waiting"],
  queue: ["Queued to merge", "claimed"],
  done: ["Done", "done"],
  fail: ["Failed", "failed"],
  drop: ["Dropped"],
  reopen: ["Reopened"],
  keep: ["Checkout kept", "waiting"],
};

export function Criteria({ lines }: { lines: string[] }): VNode {
  return (
    <ul class="criteria">
      {lines.map((line, at) => (
        <li key={at}>
          <Prose text={line} />
        </li>
      ))}
    </ul>
  );
}

/** A page of the history, with the way to the page before it. */
function History(
  { id, history, earlier, skipped }: { id: number; history: HistoryEntry[]; earlier: number; skipped: number },
): VNode {
  const [showsEarlier, setShowsEarlier] = useState(false);
  return (
    <>
      {earlier > 0 && (showsEarlier ? <EarlierHistory id={id} skip={skipped + history.length} /> : (
        <li>
          <Button run={() => setShowsEarlier(true)}>Show earlier entries</Button>
        </li>
      ))}
      {history.map(({ at, why, who, text }, index) => {
        const [words, tone = "ready"] = EVENTS[why] ?? [capitalized(why)];
        return (
          <li key={earlier + index} class={tone}>
            <Facts>
              <b>{words}</b>
              {who}
              <Ago at={at} />
            </Facts>
            {text && <p class="verbatim">{plainText(text)}</p>}
          </li>
        );
      })}
    </>
  );
}

function EarlierHistory({ id, skip }: { id: number; skip: number }): VNode | null {
  const { value } = useQuery(() => link.call("task.show", { id, skip }), ({ task }) => task === id, [skip]);
  return value ? <History id={id} {...value} skipped={skip} /> : null;
}

function Run({ id, run }: { id: number; run: RunCost }): VNode {
  const { kind, attempt, agent, model, tokens, costUsd, startedAt, endedAt } = run;
  return (
    <a class="row" href={to(`task/${id}/log`, { attempt })} data-item>
      <div class="grows">
        <b>{kind === "work" ? `Attempt ${attempt}` : capitalized(kind)}</b>
        <Facts>{agent}{model}{tokens > 0 && `${tokenCount(tokens)} tokens`}{costUsd !== null && price(costUsd)}</Facts>
      </div>
      <span class="soft">{endedAt === null ? <Ago at={startedAt} isBare /> : formatDuration(endedAt - startedAt)}</span>
    </a>
  );
}

function Links({ title, links }: { title: string; links: TaskLink[] }): VNode | null {
  if (links.length === 0) return null;
  return (
    <Section title={title}>
      <div class="card rows">{links.map((link) => <TaskRow key={link.id} {...link} />)}</div>
    </Section>
  );
}

export function TaskOverview(
  { task, history, earlier, blockers, dependents, runs, checkout, host, commit, overlaps }: TaskDetails,
): VNode {
  const { id, detail, accept, result, reason } = task;
  const terms = Object.entries({
    Labels: task.labels.join(", "),
    Touches: task.touches?.join("\n"),
    Agent: [task.agent, task.model].filter(Boolean).join(", "),
    Issue: task.issue,
    Commit: commit?.slice(0, 10),
    Host: host,
    Checkout: checkout,
  }).filter(([, value]) => value);
  return (
    <div class="sides">
      <div class="stack wide-gaps">
        {overlaps.length > 0 && <Callout text={overlapsLine(overlaps)} />}
        {reason && (
          <Section title={task.state === "open" || task.state === "claimed" ? "Last attempt" : "Reason"}>
            <pre class="exhibit" tabIndex={0}>{plainText(reason)}</pre>
          </Section>
        )}
        {detail.trim() && (
          <Section title="Detail">
            <div class="card">
              <Prose text={detail} />
            </div>
          </Section>
        )}
        {accept && (
          <Section title="Acceptance criteria">
            <div class="card">
              <Criteria lines={accept} />
            </div>
          </Section>
        )}
        {result && (
          <Section title="Result">
            <div class="card">
              <Prose text={result} />
            </div>
          </Section>
        )}
        <Section title="History">
          <ol class="history">
            <History id={id} history={history} earlier={earlier} skipped={0} />
          </ol>
          <Composer
            draftKey={`note ${id} ${task.createdAt}`}
            label="A note for whoever works on it"
            verb="Add the note"
            send={(text) => link.call("task.note", { id, text }).then(() => `Task ${id} has the note`)}
          />
        </Section>
      </div>
      <div class="stack wide-gaps">
        <Links title="Waits on" links={task.state === "open" ? blockers : []} />
        <Links title="Needed by" links={dependents} />
        {runs.length > 0 && (
          <Section title="Attempts">
            <div class="card rows">{runs.map((run, at) => <Run key={at} id={id} run={run} />)}</div>
          </Section>
        )}
        {terms.length > 0 && (
          <dl class="terms">
            {terms.map(([name, value]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd class="verbatim">{value}</dd>
              </div>
            ))}
          </dl>
        )}
      </div>
    </div>
  );
}
