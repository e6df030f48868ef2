import { bold, dim } from "../../text/style.ts";
import { GENERAL_ACTIONS } from "../actions/general.ts";
import { PLAN_ACTIONS } from "../actions/plans.ts";
import { POOL_ACTIONS } from "../actions/pools.ts";
import { NOTICE_ACTIONS, QUESTION_ACTIONS } from "../actions/questions.ts";
import { SESSION_ACTIONS } from "../actions/sessions.ts";
import { TASK_ACTIONS } from "../actions/tasks.ts";
import type { Subject } from "../detail.ts";
import { keyCap } from "./cells.ts";

type Entry = { key: string; help: string };

const MOVING: Entry[] = [
  { key: "↑ ↓ j k", help: "Move the selection, or scroll an opened detail" },
  { key: "g G", help: "Go to the start, or to the end of what is loaded" },
  { key: "tab ← →", help: "Go to the next or the previous pane" },
  { key: "I S B F", help: "Go to the Inbox, Sessions, Board or Feed" },
  { key: "pgup pgdn", help: "Scroll the detail; so do ctrl+u, ctrl+d and the wheel" },
  { key: "esc", help: "Close what is open, or clear the filter" },
  { key: "q", help: "Quit; the agents go on" },
];

function keyLines(entries: readonly Entry[], keyWidth: number): string[] {
  return entries.map(({ key, help }) => `  ${keyCap(key.padEnd(keyWidth))}  ${help}`);
}

export const HELP: Subject = {
  kind: "text",
  key: "help",
  title: "Keys",
  lines: () =>
    ([
      ["Moving", MOVING],
      ["Anywhere", GENERAL_ACTIONS],
      ["A question or a notice", [{ key: "1-9", help: "Pick that choice" }, ...QUESTION_ACTIONS, ...NOTICE_ACTIONS]],
      ["A plan in the inbox", PLAN_ACTIONS],
      ["A task", TASK_ACTIONS],
      ["A pool; U, P and W also work on its workers", POOL_ACTIONS],
      ["A session", SESSION_ACTIONS],
    ] as const).flatMap(([title, entries]) => [bold(title), ...keyLines(entries, 9), ""]).slice(0, -1),
};

/** What the detail shows while nothing is selected. */
export const WELCOME: Subject = {
  kind: "text",
  key: "welcome",
  title: "Getting started",
  lines: () => [
    "Put tasks on the board and start workers. Their questions and finished work come to the inbox.",
    "",
    ...keyLines([
      { key: "a", help: "Add a task" },
      { key: "p", help: "Plan a goal: an agent proposes the tasks" },
      { key: "w", help: "Start workers: an agent or a command for each ready task" },
      { key: "n", help: "Start one session, with a prompt of its own" },
      { key: "?", help: "See every key" },
    ], 1),
    "",
    `${dim("Have a plan in a file? In a shell:")} roost task import PLAN.md`,
  ],
};
