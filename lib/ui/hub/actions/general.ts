import { Client } from "../../../client/client.ts";
import { FOREVER_MS } from "../../../protocol/duration.ts";
import { indented } from "../../text/text.ts";
import type { Hub } from "../hub.ts";
import type { Action } from "./action.ts";
import { openPlanForm } from "./plans.ts";
import { askToResume, poolToResume } from "./pools.ts";
import { showCosts } from "./show_costs.ts";
import { openAddForm } from "./task_forms.ts";

/** They read config.json, and its schema is slow to load. */
const launchForms = (): Promise<typeof import("./launch_forms.ts")> => import("./launch_forms.ts");

async function showReply(id: number, asked: string, hub: Hub): Promise<string> {
  const { answer } = await hub.live.client.call("concierge-asked", { id, waitMs: FOREVER_MS });
  const lines = (): string[] => [...indented(asked, "> ").split("\n"), "", ...indented(answer ?? "").split("\n")];
  hub.conciergeReply = { kind: "text", key: `reply ${id}`, title: "The concierge says", lines };
  return "The concierge has replied. Press C to read it";
}

function openConciergeForm(hub: Hub): void {
  hub.openForm({
    title: "Ask the concierge",
    verb: "ask",
    fields: [{ name: "text", label: "Question", isLong: true }],
    async submit({ text }) {
      const { id } = await hub.change("concierge-ask", { text });
      hub.perform(() => showReply(id, text, hub));
      return "Asked the concierge";
    },
  });
}

/** The hub's own client never starts a daemon that was shut down. */
async function startDaemon(hub: Hub): Promise<void> {
  const starter = new Client({ home: hub.live.client.options.home, autostart: true });
  await starter.call("ping", {}).finally(() => starter.close());
}

/** The keys that need no selected item. */
export const GENERAL_ACTIONS: Action<void>[] = [
  {
    key: "D",
    label: "start the daemon",
    help: "Start the daemon after a shutdown",
    applies: (_, hub) => hub.absence === "shut down",
    run: (_, hub) => startDaemon(hub),
  },
  {
    key: "enter",
    label: "open",
    help: "Give the detail the whole screen",
    isMinor: (hub) => hub.pane === hub.board,
    applies: (_, hub) => !hub.isZoomed && hub.pane.list.selected !== undefined,
    run: (_, hub) => hub.zoom(),
  },
  {
    key: "a",
    label: "add task",
    help: "Add a task",
    isMinor: (hub) => hub.pane !== hub.board && hub.pane.list.items.length > 0,
    run: (_, hub) => openAddForm(hub),
  },
  {
    key: "w",
    label: "workers",
    help: "Start a pool of workers on the board",
    isMinor: ({ live, pane, feed }) => live.poolsHere.length > 0 || pane === feed,
    run: (_, hub) => hub.deferKeys(launchForms().then(({ openPoolForm }) => openPoolForm(hub))),
  },
  {
    key: "U",
    label: "resume pool",
    help: "Resume the pool that the header names",
    applies: (_, hub) => poolToResume(hub) !== undefined,
    run: (_, hub) => askToResume(poolToResume(hub)!, hub),
  },
  {
    key: "n",
    label: "new session",
    help: "Start an agent or a command",
    isMinor: (hub) => hub.pane !== hub.sessions && hub.pane.list.items.length > 0,
    run: (_, hub) => hub.deferKeys(launchForms().then(({ openSessionForm }) => openSessionForm(hub))),
  },
  {
    key: "p",
    label: "plan",
    help: "Have an agent break a goal into tasks",
    isMinor: true,
    run: (_, hub) => hub.deferKeys(openPlanForm(hub)),
  },
  {
    key: "$",
    label: "costs",
    help: "Show what the agents have spent",
    isMinor: true,
    run: (_, hub) => showCosts(hub),
  },
  {
    key: "/",
    label: "filter",
    help: "Filter the list; the board takes is:STATE, label:NAME, #ID",
    applies: (_, hub) => !hub.isZoomed,
    run: (_, hub) => hub.openFilter(),
  },
  {
    key: "v",
    label: "by state",
    help: "On the board: show one state after another",
    applies: (_, hub) => hub.pane === hub.board && !hub.isZoomed,
    run: (_, hub) => hub.board.cycleState(),
  },
  {
    key: "c",
    label: "concierge",
    help: "Ask the concierge, while it is on",
    applies: (_, hub) => hub.live.concierge.on,
    run: (_, hub) => openConciergeForm(hub),
  },
  {
    key: "C",
    label: "its reply",
    help: "Read the concierge's reply",
    applies: (_, hub) => hub.conciergeReply !== undefined,
    run: (_, hub) => hub.zoom(hub.conciergeReply),
  },
];
