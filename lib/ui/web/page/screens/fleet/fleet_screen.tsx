import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { hasEnded, type Session } from "../../../../../protocol/shapes.ts";
import { concernsBoard, concernsFleet } from "../../../../app/live/news.ts";
import { dollars } from "../../../../text/text.ts";
import { useQuery, useRefresher } from "../../model/hooks.ts";
import { link, model } from "../../model/model.ts";
import { to } from "../../model/route.ts";
import { Button } from "../../parts/button.tsx";
import { Ago, Empty, Facts, grouped, Heading, Pending, Section, StateBadge } from "../../parts/pieces.tsx";
import { PoolCard } from "./pool_card.tsx";
import { openPoolForm } from "./pool_form.tsx";
import { Stalls } from "./stalls.tsx";

const ENDED_SHOWN = 5;
const STAGES: Record<string, string> = {
  collecting: "Committing",
  checking: "Checking",
  queued: "To merge",
  landing: "Landing",
};

function SessionRow({ session }: { session: Session }): VNode {
  const { id, name, state, agent, task, costUsd, question, reason, summary, command, endedAt, startedAt } = session;
  return (
    <a class="row" href={to(`session/${id}`)} data-item>
      <div class="grows">
        <p class="one-line">
          <b>{name}</b> <span class="soft">{session.trouble ?? question ?? reason ?? summary ?? command}</span>
        </p>
        <Facts>
          {agent}
          {session.host}
          {task !== null && `#${task}`}
          {costUsd > 0 && dollars(costUsd)}
          <Ago at={endedAt ?? startedAt} />
        </Facts>
      </div>
      <StateBadge state={state} />
    </a>
  );
}

function MergeQueue(): VNode {
  const { value: { tasks = [], total = 0 } = {} } = useQuery(
    () => link.call("merge-queue", { board: model.board }),
    concernsBoard,
  );
  return (
    <Section title="Merge queue" note={total > 0 && <span class="soft">{grouped(total)}</span>}>
      <div class="card rows">
        {tasks.map(({ id, title, stage }) => (
          <a key={id} class="row" href={to(`task/${id}/log`)} data-item>
            <span class="grows">
              <span class="id">#{id}</span> {title}
            </span>
            <span class="badge claimed">
              <i class="dot" />
              {STAGES[stage] ?? stage}
            </span>
          </a>
        ))}
        {total === 0 && <p class="row soft">Nothing is being checked or merged.</p>}
      </div>
    </Section>
  );
}

export function FleetScreen(): VNode {
  const { live } = model;
  const [isLoaded, setLoaded] = useState(false);
  const [showsAll, setShowsAll] = useState(false);
  const query = useMemo(() => live.fleetQuery(() => setLoaded(true)), [live]);
  useRefresher(query, concernsFleet);
  if (!isLoaded) return <Pending />;
  const { stalls, sessions: counts } = live.overview;
  const pools = live.pools.toSorted((a, b) =>
    Number(b.pool.board === model.board) - Number(a.pool.board === model.board)
  );
  const inPools = new Set(pools.flatMap(({ workers }) => workers.map(({ id }) => id)));
  const others = live.sessions.filter(({ id }) => !inPools.has(id));
  const ended = others.filter(hasEnded).sort((a, b) => b.endedAt! - a.endedAt!);
  const listed = [...others.filter((session) => !hasEnded(session)), ...showsAll ? ended : ended.slice(0, ENDED_SHOWN)];
  const note = (["working", "waiting", "idle"] as const).filter((state) => counts[state] > 0).map((state) =>
    `${counts[state]} ${state}`
  ).join(", ");
  return (
    <div class="screen medium">
      <Heading title="Fleet" note={note}>
        <Button look="primary" icon="play" hotkey="w" run={openPoolForm}>Start workers</Button>
      </Heading>
      {stalls.length > 0 && (
        <Section title="What holds the work up">
          <Stalls stalls={stalls} />
        </Section>
      )}
      <div class="sides">
        <Section title="Pools">
          {pools.map((status) => <PoolCard key={status.pool.id} {...status} reload={() => query.now()} />)}
          {pools.length === 0 && (
            <div class="card">
              <Empty
                icon="fleet"
                title="No workers yet"
                text="Start workers, and each takes a task that is ready, in a checkout of its own."
              />
            </div>
          )}
        </Section>
        <div class="stack wide-gaps">
          <MergeQueue />
          {listed.length > 0 && (
            <Section title="Other sessions">
              <div class="card rows">{listed.map((session) => <SessionRow key={session.id} session={session} />)}</div>
              {listed.length < others.length && (
                <Button look="quiet" run={() => setShowsAll(true)}>Show all that have ended</Button>
              )}
            </Section>
          )}
        </div>
      </div>
    </div>
  );
}
