/** `delayed_pipe.ts MS CMD…` runs a command with its stdin and its stdout each held back by MS, as a distant network would. */
import { spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";

const [delayMs, program, ...args] = process.argv.slice(2);
const child = spawn(program!, args, { stdio: ["pipe", "pipe", "inherit"] });

function carry(from: Readable, to: Writable): void {
  const soon = (action: () => void): void => void setTimeout(action, Number(delayMs));
  to.on("error", () => process.exit(0));
  from.on("data", (chunk) => soon(() => to.write(chunk))).on("end", () => soon(() => to.end()));
}

carry(process.stdin, child.stdin);
carry(child.stdout, process.stdout);
child.on("close", () => setTimeout(() => process.exit(0), 2 * Number(delayMs)));
