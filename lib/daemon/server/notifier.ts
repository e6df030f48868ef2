import { spawn } from "node:child_process";
import { readConfig } from "../../platform/config.ts";
import { currentEnvironment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import { trySignal } from "../../platform/processes.ts";
import { messageOf } from "../../protocol/errors.ts";
import { excerpt, repositoryName } from "../../protocol/text.ts";
import type { NewEntry } from "../feed/feed.ts";
import type { Store } from "../store/store.ts";

const TIMEOUT_MS = 30_000;
/** Lines kept while the command runs. A burst is told in one run, and the inbox has the rest. */
const LINES_MAX = 100;

/** What the user is told of an entry that needs them. */
function lineFor({ kind, why, who, subject, task, text }: NewEntry): string | undefined {
  const told = text ? `: ${text}` : "";
  if (kind === "question" && (why === "ask" || why === "reopen")) return `${subject} asks${told}`;
  if (kind === "task" && why === "fail") return `Task ${task} failed (${subject})${told}`;
  if (kind === "task" && why === "review") return `Task ${task} awaits review: ${subject}`;
  if (kind === "task" && why === "propose") return `Task ${task} awaits approval: ${subject}`;
  if (kind === "plan" && why === "propose") return `${subject} awaits approval${told}`;
  if (kind === "plan" && why === "stall") return `${subject} has no new proposal${told}`;
  if (kind === "notice" && why === "tell") return `${who}${told}`;
}

/** Tells the user's notify command, on stdin, whenever something needs them: a line for each thing, one run at a time. */
export function notifier(store: Store, home: Home): (entry: NewEntry) => void {
  let lines: string[] = [];
  let isRunning = false;

  const run = async (input: string): Promise<void> => {
    const { notify } = readConfig(home);
    if (!notify) return;
    const [program, ...args] = typeof notify === "string" ? ["/bin/sh", "-c", notify] : notify;
    const env = { ...currentEnvironment(), ROOST_HOME: home.folder };
    const child = spawn(program!, args, { env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
    const timer = setTimeout(() => child.pid && trySignal(-child.pid, "SIGKILL"), TIMEOUT_MS);
    const status = new Promise((resolve, reject) =>
      child.on("error", reject).on("exit", (...end) => resolve(end[0] ?? end[1]))
    );
    child.stdin?.on("error", () => {}).end(input);
    if (await status.finally(() => clearTimeout(timer)) !== 0) throw new Error(`it ended with ${await status}`);
  };

  const drain = async (): Promise<void> => {
    if (isRunning) return;
    isRunning = true;
    while (lines.length > 0) {
      const input = lines.join("");
      lines = [];
      await run(input).catch((error) => store.log(`The notify command failed: ${messageOf(error)}`));
    }
    isRunning = false;
  };

  return (entry) => {
    const line = lineFor(entry);
    if (line === undefined) return;
    const place = entry.board ? `[${repositoryName(entry.board)}] ` : "";
    store.afterCommit(() => {
      if (lines.length < LINES_MAX) lines.push(`${excerpt(place + line, 1000)}\n`);
      drain();
    });
  };
}
