import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { COST_GROUPS, type CostGroup, type CostPage } from "../../../../../protocol/costs.ts";
import { formatDuration } from "../../../../../protocol/duration.ts";
import { PAGE_MAX_ITEMS } from "../../../../../protocol/limits.ts";
import { concernsFleet } from "../../../../app/live/news.ts";
import { price, tokenCount } from "../../../../text/facts.ts";
import { capitalized, dollars } from "../../../../text/text.ts";
import { useQuery } from "../../model/hooks.ts";
import { link, model } from "../../model/model.ts";
import { to } from "../../model/route.ts";
import { Button, Tabs } from "../../parts/button.tsx";
import { grouped, Pending, Section } from "../../parts/pieces.tsx";

function CostTable({ by, rows }: { by: CostGroup; rows: CostPage["rows"] }): VNode {
  const most = Math.max(...rows.map(({ costUsd }) => costUsd ?? 0)) || 1;
  return (
    <table class="costs">
      <thead>
        <tr>
          <th>{capitalized(by)}</th>
          <th class="minor">Runs</th>
          <th>Tokens</th>
          <th class="minor">Time</th>
          <th>Cost</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row, at) => (
          <tr key={at}>
            <th scope="row">
              {"task" in row
                ? (
                  <a href={to(`task/${row.task}`)} data-item>
                    <span class="id">#{row.task}</span> {row.title}
                  </a>
                )
                : row[by as "agent"] ?? "unknown"}
              <i class="share" style={{ width: `${100 * (row.costUsd ?? 0) / most}%` }} />
            </th>
            <td class="minor">{grouped(row.runs)}</td>
            <td>{tokenCount(row.tokens)}</td>
            <td class="minor">{row.timeMs > 0 && formatDuration(row.timeMs)}</td>
            <td>
              <b>{price(row.costUsd, row.unpricedRuns)}</b>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Costs({ params }: { params: URLSearchParams }): VNode {
  const wanted = COST_GROUPS.find((group) => group === params.get("by")) ?? "task";
  const [limit, setLimit] = useState(25);
  const load = async () => ({
    by: wanted,
    ...await link.call("costs", { by: wanted, all: true, limit: wanted === "task" ? limit : undefined }),
  });
  const answer = useQuery(load, concernsFleet, [wanted, limit]);
  if (!answer.value) return <Pending {...answer} />;
  const { by, rows, before, total, other } = answer.value;
  if (total.runs === 0) {
    return (
      <Section title="Cost">
        <p class="card soft">No agent has run yet. What agents spend is summed up here.</p>
      </Section>
    );
  }
  const figures = {
    "Today": dollars(model.live.overview.spendTodayUsd),
    "In all": price(total.costUsd, total.unpricedRuns),
    "For each merged task": total.merged > 0
      ? price(total.costPerMergedUsd, total.unpricedRuns - other.unpricedRuns)
      : "–",
    "Tokens": tokenCount(total.tokens),
  };
  const tabs = COST_GROUPS.map((group) => ({
    text: capitalized(group),
    href: to("timeline", { ...Object.fromEntries(params), by: group }),
    isCurrent: group === wanted,
  }));
  return (
    <Section title="Cost" note={<Tabs label="Sum the cost by" tabs={tabs} />}>
      <dl class="figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name} class="card">
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {rows.length > 0 && (
        <div class="card rows">
          <CostTable by={by} rows={rows} />
        </div>
      )}
      {before !== null && limit < PAGE_MAX_ITEMS && (
        <Button look="quiet" run={() => setLimit(4 * limit)}>Show more</Button>
      )}
    </Section>
  );
}
