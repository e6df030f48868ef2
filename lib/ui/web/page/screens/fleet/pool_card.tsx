import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PoolStatus } from "../../../../../protocol/ops/pools.ts";
import type { Pool } from "../../../../../protocol/shapes.ts";
import { counted, repositoryName } from "../../../../../protocol/text.ts";
import { canResume, canStop } from "../../../../app/offers.ts";
import { poolSpend, totalOf } from "../../../../text/facts.ts";
import { link, model } from "../../model/model.ts";
import { to } from "../../model/route.ts";
import { Button } from "../../parts/button.tsx";
import { Ago, Facts, grouped, Progress, StateBadge } from "../../parts/pieces.tsx";
import { askToResume, askToStop, openBudgetForm, setPool } from "./pool_actions.tsx";

/** Resolves once the pools that are shown are no older than the call. */
type Reload = { reload(): Promise<void> };

function Size({ pool, reload }: { pool: Pool } & Reload): VNode {
  // What was asked for is shown at once, so that a second press counts on from there.
  const [asked, setAsked] = useState<{ size: number } | undefined>(undefined);
  const { size } = asked ?? pool;
  const resize = async (size: number): Promise<void> => {
    const own = { size };
    setAsked(own);
    try {
      await setPool({ pool, workers: String(size) });
      await reload();
    } catch (error) {
      model.complain(error);
    }
    setAsked((latest) => latest === own ? undefined : latest);
  };
  return (
    <div class="stepper" role="group" aria-label="Workers">
      <Button
        look="quiet"
        icon="minus"
        label="One worker fewer"
        repeats
        isDisabled={size <= 1}
        run={() => void resize(size - 1)}
      />
      <output>{counted(size, "worker")}{pool.hosts.length > 1 && " a host"}</output>
      <Button look="quiet" icon="plus" label="One worker more" repeats run={() => void resize(size + 1)} />
    </div>
  );
}

export function PoolCard({ pool, counts, workers, reload }: PoolStatus & Reload): VNode {
  const { id, state, paused, reason, label, board, runs } = pool;
  const isRunning = state === "running";
  return (
    <article class="card pool" aria-label={`Pool ${id}`}>
      <div class="stack close">
        <header>
          <h3>Pool {id}</h3>
          <StateBadge state={isRunning && paused ? "paused" : state} />
          <code class="grows one-line" title={runs}>{runs}</code>
        </header>
        <Progress counts={counts} />
        <Facts>
          {`${grouped(counts.done)} of ${grouped(totalOf(counts))} done`}
          {poolSpend(pool)}
          {pool.hosts.length > 0 && `on ${pool.hosts.join(", ")}`}
          {label && `label ${label}`}
          {board !== model.board && repositoryName(board)}
          {paused ?? reason}
        </Facts>
        <div class="actions">
          {isRunning && <Size pool={pool} reload={reload} />}
          {canResume(pool) && <Button look="primary" icon="play" run={() => askToResume(id)}>Resume</Button>}
          {isRunning && !pool.awaitsResume && (
            <Button
              icon="pause"
              run={() =>
                link.call("pool-pause", { id }).then(() => `Pool ${id} takes no more tasks. Attempts under way go on`)}
            >
              Pause
            </Button>
          )}
          {isRunning && pool.agents.length > 0 && <Button run={() => openBudgetForm(pool)}>Budget</Button>}
          {canStop(pool) && <Button run={() => askToStop(pool)}>Stop</Button>}
        </div>
      </div>
      <div class="rows">
        {workers.map(({ id, name, host, state, job, question }) => (
          <a key={id} class="row" href={to(`session/${id}`)} data-item>
            <div class="grows">
              <p class="one-line">
                {job
                  ? (
                    <>
                      <span class="id">#{job.task}</span> {job.title}
                    </>
                  )
                  : <span class="soft">No task</span>}
              </p>
              <Facts>
                {name}
                {host}
                {job && <Ago at={job.since} isBare />}
                {job && job.attempt > 1 && `attempt ${job.attempt}`}
                {job && (
                  <span class="one-line">
                    {question ?? model.live.sessions.find((session) => session.id === id)?.summary}
                  </span>
                )}
              </Facts>
            </div>
            <StateBadge state={state} />
          </a>
        ))}
      </div>
    </article>
  );
}
