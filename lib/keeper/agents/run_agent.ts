import { readFileSync, renameSync, writeFileSync } from "node:fs";
import type { AgentOptions } from "../../client/agents/find_agent.ts";
import { noCostMessage } from "../../client/agents/presets.ts";
import { deliveryText } from "../../client/delivery_text.ts";
import { StartError } from "../../platform/child.ts";
import { makePrivateFolder } from "../../platform/home.ts";
import { TOTALS_MAX } from "../../protocol/costs.ts";
import type { KeeperContext, RunEnd } from "../context/keeper_context.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { Conversation, type ConversationOptions } from "./conversation.ts";
import { Mailbox } from "./mailbox.ts";

const GO_ON = "[roost] You were restarted in the middle of a turn. Go on from where you were.";

/** What the session's next run needs to take the conversation up. */
interface Bookmark {
  conversation: string;
  /** The agent has had the session's prompt. */
  prompted: boolean;
  midTurn: boolean;
  /** The totals that its agent has told of its cost, the newest first. roost 0.1.0 kept only `costUsd`. */
  totalsUsd?: number[];
  costUsd?: number;
}

/** Runs a coding agent until it is stopped or dies. Between turns it is idle, and a delivery wakes it. */
export async function runAgent(
  context: KeeperContext,
  sandbox: Sandbox | undefined,
  role: Partial<Pick<ConversationOptions, "cwd" | "toolSet" | "ask" | "budgetUsd">> & {
    watch?(conversation: Conversation): void;
  } = {},
): Promise<RunEnd> {
  const { home, session, launch, env, client, log, stopping } = context;
  const { prompt, options } = launch.agent!;
  const path = `${home.sessionFolder(session)}/conversation.json`;
  // A confined agent writes in its folder, which must then not be the one with the keeper's own files.
  const folder = `${home.sessionFolder(session)}${sandbox ? "/agent" : ""}`;
  makePrivateFolder(folder);
  const earlier = readBookmark(path);
  let bookmark: Bookmark | undefined;
  let totalsUsd = earlier?.totalsUsd ?? [earlier?.costUsd ?? 0];
  const save = (changes: Partial<Bookmark>): void => {
    const { totalUsd } = conversation.metering.reading;
    const totals = { totalsUsd: [...totalUsd ? [totalUsd] : [], ...totalsUsd].slice(0, TOTALS_MAX) };
    // An agent that is being stopped may end its turn and tell its cost, but its work is no less cut short.
    if (bookmark) writeBookmark(path, Object.assign(bookmark, totals, stopping.aborted ? {} : changes));
  };
  const conversation: Conversation = new Conversation(context, {
    cwd: launch.cwd,
    env,
    folder,
    sandbox,
    toolSet: "agent",
    resume: earlier?.conversation,
    totalsUsd,
    cancelled: stopping,
    log: (text) => log.write(text),
    onChange: () => showState(),
    ...role,
  });
  const showState = (): void => {
    conversation.reporter.state(conversation.isBusy ? "working" : "idle");
    save({ midTurn: conversation.isBusy });
    role.watch?.(conversation);
  };

  try {
    const opened = await conversation.open();
    if (role.budgetUsd !== undefined && !opened.reportsCost) {
      throw new StartError(noCostMessage(conversation.agent.name));
    }
    const resumed = opened.isResumed ? earlier : undefined;
    if (!resumed) totalsUsd = [];
    bookmark = { conversation: opened.conversation, prompted: false, midTurn: false, ...resumed };
    const { toolsFault } = conversation;
    if (toolsFault) conversation.transcript.noted(toolsFault);
    // A restricted agent is woken on a budget, so never by its keeper.
    const isRestricted = (options as AgentOptions | undefined)?.systemPrompt !== undefined;
    if (prompt && !bookmark.prompted) conversation.deliver(prompt).then(() => save({ prompted: true }));
    else if (bookmark.midTurn && !isRestricted) conversation.deliver(GO_ON);
    showState();
    context.started(opened.pid);
    new Mailbox(client).setReader((delivery) => conversation.deliver(deliveryText(delivery)));
    const { exitCode, description } = await conversation.ended;
    if (!stopping.aborted) conversation.transcript.noted(`${conversation.agent.name} ended: ${description}`);
    return { state: exitCode === 0 ? "done" : "failed", exitCode, reason: description.split("\n")[0]! };
  } finally {
    await conversation.close();
  }
}

/** Undefined on a first run, and if a power cut left the file empty. */
function readBookmark(path: string): Bookmark | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

function writeBookmark(path: string, bookmark: Bookmark): void {
  try {
    writeFileSync(`${path}.new`, JSON.stringify(bookmark), { mode: 0o600 });
    renameSync(`${path}.new`, path);
  } catch {
    // A full disk may cost the next run its history, and must not end this one.
  }
}
