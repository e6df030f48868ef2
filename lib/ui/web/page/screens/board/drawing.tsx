import { Graph, layout } from "@dagrejs/dagre";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { TaskLink } from "../../../../../protocol/shapes.ts";
import { isWide } from "../../model/hooks.ts";
import { to } from "../../model/route.ts";
import { Button } from "../../parts/button.tsx";
import { PhaseMark } from "../../parts/pieces.tsx";
import { withoutImpliedLinks } from "./direct_links.ts";

/** The layout's time grows faster than the number of links. */
const LINKS_MAX = 400;
/** Past this, links that others imply are left out. They are the long ones, and took 2 s to lay out among 100 tasks. */
const ALL_LINKS_MAX = 50;
const ZOOM_STEP = 1.25;
/** A drawing is made to fit its frame, but not so small that it cannot be read. */
const FITTED_MIN = 0.7;

export type DrawnTask = TaskLink & { after: number[] };
type Point = { x: number; y: number };

/** As many of the first tasks as can be laid out at once, each with only the prerequisites that are among them. */
export function drawable(tasks: DrawnTask[]): DrawnTask[] {
  const ids = new Set(tasks.map(({ id }) => id));
  const inner = tasks.map((task) => ({ ...task, after: task.after.filter((id) => ids.has(id)) }));
  let links = 0;
  const over = inner.findIndex(({ after }) => (links += after.length) > LINKS_MAX);
  return over < 0 ? inner : drawable(inner.slice(0, over));
}

function layOut(tasks: DrawnTask[], isAcross: boolean) {
  const size = isWide() ? { width: 208, height: 62 } : { width: 136, height: 66 };
  const graph = new Graph().setGraph({
    rankdir: isAcross ? "LR" : "TB",
    nodesep: 14,
    ranksep: isWide() ? 56 : 34,
    marginx: 16,
    marginy: 20,
  });
  for (const { id } of tasks) graph.setNode(`${id}`, { ...size });
  for (const { id, after } of tasks) for (const other of after) graph.setEdge(`${other}`, `${id}`, {});
  layout(graph);
  const centre = (id: number): Point => graph.node(`${id}`);
  const side = ({ x, y }: Point, sign: number): Point =>
    isAcross ? { x: x + sign * size.width / 2, y } : { x, y: y + sign * size.height / 2 };
  const curve = (from: Point, { x, y }: Point): string => {
    const [midX, midY] = [(from.x + x) / 2, (from.y + y) / 2];
    return isAcross ? `C${midX} ${from.y} ${midX} ${y} ${x} ${y}` : `C${from.x} ${midY} ${x} ${midY} ${x} ${y}`;
  };
  const links = tasks.flatMap(({ id, after }) =>
    after.map((other) => {
      // Every second point of a long link lies in a rank that it passes, where the layout has left it a gap.
      const gaps = (graph.edge(`${other}`, `${id}`).points as Point[]).slice(1, -1).filter((_, at) => at % 2 === 1);
      const points = [
        side(centre(other), 1),
        ...gaps.flatMap((gap) => [side(gap, -1), side(gap, 1)]),
        side(centre(id), -1),
      ];
      return {
        from: other,
        to: id,
        path: points.map((point, at) => at ? curve(points[at - 1]!, point) : `M${point.x} ${point.y}`).join(""),
      };
    })
  );
  const { width = 0, height = 0 } = graph.graph();
  return { size, centre, links, width, height };
}

/** A phone has room only downwards, so there the plan runs whichever way is narrower. */
function bestLayout(all: DrawnTask[]): ReturnType<typeof layOut> {
  const tasks = all.flatMap(({ after }) => after).length > ALL_LINKS_MAX ? withoutImpliedLinks(all) : all;
  const across = layOut(tasks, true);
  const down = isWide() ? across : layOut(tasks, false);
  return down.width <= across.width ? down : across;
}

/** Tasks with an arrow from each to those that wait on it. */
export function Drawing({ tasks }: { tasks: DrawnTask[] }): VNode {
  const shape = JSON.stringify(tasks.map(({ id, after }) => [id, after]));
  const { size, centre, links, width, height } = useMemo(() => bestLayout(tasks), [shape, isWide()]);
  const frame = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState(1);
  const [pointed, setPointed] = useState<number | undefined>(undefined);
  useLayoutEffect(() => setZoom(Math.max(FITTED_MIN, Math.min(1, frame.current!.clientWidth / width))), [width]);
  const done = new Set(tasks.filter(({ phase }) => phase === "done").map(({ id }) => id));
  const drag = ({ buttons, pointerType, movementX, movementY }: PointerEvent): void => {
    if (buttons === 1 && pointerType === "mouse") frame.current!.scrollBy(-movementX, -movementY);
  };
  return (
    <div class="drawing">
      <div ref={frame} class="frame" role="group" aria-label="The plan as a graph" tabIndex={0} onPointerMove={drag}>
        <div class="sheet" style={{ width: `${width}px`, height: `${height}px`, zoom }}>
          <svg width={width} height={height} aria-hidden="true">
            <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="5" markerHeight="5" orient="auto">
              <path d="M0 0l8 4-8 4z" />
            </marker>
            {links.map(({ from, to, path }) => (
              <path
                key={`${from} ${to}`}
                d={path}
                marker-end="url(#arrow)"
                class={from === pointed || to === pointed ? "pointed" : done.has(from) ? "met" : undefined}
              />
            ))}
          </svg>
          {tasks.map(({ id, title, phase, after }) => (
            <a
              key={id}
              class={`node ${phase}`}
              href={to(`task/${id}`)}
              title={title}
              data-item
              style={{
                left: `${centre(id).x - size.width / 2}px`,
                top: `${centre(id).y - size.height / 2}px`,
                width: `${size.width}px`,
                height: `${size.height}px`,
              }}
              onPointerEnter={() => setPointed(id)}
              onFocus={() => setPointed(id)}
              onPointerLeave={() => setPointed(undefined)}
            >
              <PhaseMark phase={phase} />
              <span class="title">
                <span class="id">#{id}</span> {title}
              </span>
              {after.length > 0 && <span class="spoken">after {after.map((id) => `#${id}`).join(", ")}</span>}
            </a>
          ))}
        </div>
      </div>
      <div class="actions">
        <Button icon="minus" label="Zoom out" hotkey="-" repeats run={() => setZoom(Math.max(0.1, zoom / ZOOM_STEP))} />
        <Button icon="plus" label="Zoom in" hotkey="=" repeats run={() => setZoom(Math.min(2, zoom * ZOOM_STEP))} />
      </div>
    </div>
  );
}
