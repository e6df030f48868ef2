import { rmSync } from "node:fs";
import { type AgentOptions, findAgent } from "../../client/agents/find_agent.ts";
import { withoutOwnSandbox } from "../../client/agents/own_sandbox.ts";
import { ownSettings } from "../../client/agents/own_settings.ts";
import type { Agent } from "../../client/agents/presets.ts";
import { unattendedEnvironment } from "../../client/agents/unattended.ts";
import { type News, Reporter } from "../../client/reporter.ts";
import { toolSetNamed } from "../../client/tools/tool_sets.ts";
import { type ChildExit, StartError } from "../../platform/child.ts";
import { delay, within } from "../../platform/delay.ts";
import type { Environment } from "../../platform/environment.ts";
import { exists } from "../../platform/home.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { type PipedProcess, startPipedProcess } from "../../platform/piped_process.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { KeeperContext } from "../context/keeper_context.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { userAsker } from "./ask_user.ts";
import type { AgentDriver, AgentEvents, DriverOptions, Opened, TurnEnd } from "./drivers/driver.ts";
import { Metering } from "./metering.ts";
import { Transcript } from "./transcript.ts";

/** pi says this of every new conversation, ahead of whatever has really gone wrong. */
const PI_NEW_SESSION = /^.*No project session found with id.*\n/m;
const OPEN_PATIENCE_MS = 120_000;
/** How long the first prompt is held back for the agent to list its tools. Some list them only when prompted. */
const TOOLS_PATIENCE_MS = 5000;
/** How long an agent that is about to be ended has to tell what its turn cost. */
const INTERRUPT_PATIENCE_MS = 1000;
/** How long an ended conversation waits for the daemon to learn its last costs. */
const LAST_WORD_MS = 2000;

export interface ConversationOptions
  extends Pick<DriverOptions, "cwd" | "resume" | "totalsUsd" | "budgetUsd" | "folder"> {
  env: Environment;
  sandbox?: Sandbox;
  log(text: string): void;
  /** Ends the agent's processes. */
  cancelled: AbortSignal;
  /** The tools to give, unless the launch names others. */
  toolSet: string;
  /** For a conversation that is not its session's own: where its reports go, and who answers its prompts. */
  report?(news: News): Promise<unknown>;
  ask?: AgentEvents["ask"];
  /** Called when the agent has started or ended a turn, called a tool or spent something. */
  onChange?(): void;
  onToolEnded?(output: string, tool: string | undefined): void;
}

/** One agent process and its one conversation, with the transcript and the reports that follow from it. */
export class Conversation {
  readonly agent: Agent;
  readonly transcript: Transcript;
  readonly reporter: Reporter;
  isBusy = false;
  toolCalls = 0;
  readonly metering: Metering;
  readonly #context: KeeperContext;
  readonly #options: ConversationOptions;
  readonly #toolsSeen: string;
  readonly #closed = new AbortController();
  #driver!: AgentDriver;
  #process: PipedProcess | undefined;
  #isEnding = false;
  #hasFailedTurn = false;
  #turn = Promise.withResolvers<TurnEnd>();

  /** @throws {StartError} If the agent is unknown or not installed. */
  constructor(context: KeeperContext, options: ConversationOptions) {
    this.#context = context;
    this.#options = options;
    try {
      this.agent = findAgent(context.home, context.launch.agent!, options);
    } catch (error) {
      throw new StartError(messageOf(error));
    }
    this.transcript = new Transcript(options.log);
    this.reporter = new Reporter(context.client, options.report);
    this.metering = new Metering(context, this.reporter, this.agent.name);
    this.#toolsSeen = `${options.folder}/tools-seen`;
  }

  get tokens(): number {
    return this.metering.reading.tokens;
  }

  /** What it has cost since it was opened. */
  get costUsd(): number {
    return this.metering.reading.costUsd;
  }

  get model(): string | undefined {
    return this.#context.launch.agent!.model;
  }

  /** Resolves once the agent's processes are gone. */
  get ended(): Promise<ChildExit> {
    return this.#process!.ended;
  }

  /** The end of the turn under way or, if the agent is idle, of the next. */
  get turnEnd(): Promise<TurnEnd> {
    return this.#turn.promise;
  }

  /** Whether a prompt that has just arrived is in the agent's history. Some leave out one that the model never answered. */
  get keepsPrompt(): boolean {
    return !this.#hasFailedTurn;
  }

  /** Why the agent cannot work the board, unless it has asked for the list of roost's tools. */
  get toolsFault(): string | undefined {
    if (exists(this.#toolsSeen)) return undefined;
    const { name, toolsAdvice = "Check that its settings allow MCP servers and extensions" } = this.agent;
    return `${name} did not get roost's tools. ${toolsAdvice.replace("{folder}", () => this.#context.launch.cwd)}`;
  }

  /**
   * Starts the agent. Call {@link close} afterwards, even if this fails.
   *
   * @throws {StartError} If it cannot be started, ends at once or refuses the conversation.
   */
  async open(): Promise<Opened & { pid: number }> {
    const { agent } = this;
    const { launch, mark, track } = this.#context;
    const { cwd, env, cancelled, sandbox, folder } = this.#options;
    const { model, options } = launch.agent!;
    const { toolSet = this.#options.toolSet, systemPrompt } = (options ?? {}) as AgentOptions;
    rmSync(this.#toolsSeen, { force: true });
    const toolEnv = {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => /^(ROOST_|DENO_DIR$)/.test(name))),
      ROOST_TOOL_SET: toolSet,
      ROOST_TOOLS_SEEN: this.#toolsSeen,
    };
    const tools = { names: Object.keys(toolSetNamed(toolSet)), env: toolEnv };
    const Driver = agent.driver === "pi"
      ? (await import("./drivers/pi_driver.ts")).PiDriver
      : (await import("./drivers/acp_driver.ts")).AcpDriver;
    const enclosure = sandbox ?? (this.#context.far?.isEnclosed ? this.#context.far : undefined);
    const driverOptions = {
      ...this.#options,
      sandbox: enclosure,
      agent,
      model,
      tools,
      restrictedTo: systemPrompt,
      yieldsAtLimit: toolSet === "worker",
    };
    this.#driver = new Driver(driverOptions, this.#events());

    const own = ownSettings(agent.name, { ...env, ...agent.env }, cwd, launch.cwd);
    const driven = await this.#driver.prepare();
    const ownEnv = { ...env, ...agent.env, ...own.env, ...driven.env };
    Object.assign(ownEnv, unattendedEnvironment(agent.name, ownEnv));
    if (enclosure) Object.assign(ownEnv, withoutOwnSandbox(agent, ownEnv));
    const modelArgs = model && agent.modelFlag ? [agent.modelFlag, model] : [];
    const process = this.#process = await startPipedProcess(
      [...agent.command, ...own.args ?? [], ...modelArgs, ...driven.args ?? []],
      { cwd, env: { ...ownEnv, ...toolEnv }, mark, sandbox: sandbox?.forAgent(agent, [folder]) },
    );
    track(process.pid);
    const stopListening = onAbort(cancelled, () => this.#stop());
    process.ended.then(() => {
      stopListening();
      this.#closed.abort();
    });

    const died = process.ended.then(({ description }) => new Error(description.replace(PI_NEW_SESSION, "")));
    // A process that dies takes its protocol down first, and its own last words say more.
    const refused = async (error: Error): Promise<Error> => await within(1000, died) ?? error;
    const opened = await within(OPEN_PATIENCE_MS, Promise.race([this.#driver.open(process).catch(refused), died])) ??
      new Error(`it gave no answer in ${formatDuration(OPEN_PATIENCE_MS)}`);
    if (opened instanceof Error) throw new StartError(`Cannot start ${agent.name}: ${opened.message}`);
    if (opened.model) this.#context.onModel?.(opened.model);
    const isLive = opened.reportsCost && agent.driver === "pi";
    this.metering.start({ model: opened.model ?? model ?? null, conversation: opened.conversation, isLive });
    const deadline = performance.now() + (agent.listsToolsAtStart ? 0 : TOOLS_PATIENCE_MS);
    while (this.toolsFault && performance.now() < deadline && !this.#closed.signal.aborted) await delay(20);
    return { ...opened, pid: process.pid };
  }

  /** Resolves once the agent has the text, so never if it is ending. */
  deliver(text: string): Promise<void> {
    if (this.#isEnding) return new Promise(() => {});
    this.transcript.told(text);
    this.#setBusy(true);
    return this.#driver.deliver(text);
  }

  async close(): Promise<void> {
    await this.#stop();
    this.transcript.endLine();
    await within(LAST_WORD_MS, this.reporter.flush());
  }

  async #stop(): Promise<void> {
    this.#isEnding = true;
    if (!this.#process) return;
    await within(INTERRUPT_PATIENCE_MS, Promise.race([this.#driver.interrupt(), this.ended]));
    await this.#process.stop();
  }

  #setBusy(isBusy: boolean): void {
    if (this.isBusy === isBusy) return;
    this.isBusy = isBusy;
    this.#options.onChange?.();
  }

  #events(): AgentEvents {
    const { transcript, reporter } = this;
    const summarize = (): void => reporter.summary(transcript.summary);
    const ask = this.#options.ask ?? userAsker(this.#context.client);
    return {
      turnStarted: () => this.#setBusy(true),
      turnEnded: (end) => {
        this.#hasFailedTurn = end.cause !== "finished";
        if (end.cause !== "finished") transcript.noted(end.error);
        transcript.endLine();
        summarize();
        this.#setBusy(false);
        this.#turn.resolve(end);
        this.#turn = Promise.withResolvers();
      },
      said: (text, message) => {
        transcript.said(text, message);
        summarize();
      },
      toolStarted: (title) => {
        transcript.toolStarted(title);
        summarize();
        this.toolCalls++;
        this.#options.onChange?.();
      },
      toolEnded: (output, failed, tool) => {
        transcript.toolEnded(output, failed);
        this.#options.onToolEnded?.(output, tool);
      },
      noted: (text) => transcript.noted(text),
      spent: (spending) => {
        this.metering.add(spending);
        this.#options.onChange?.();
      },
      ask: async (prompt, signal) => {
        transcript.noted(`Asks: ${prompt.text}`);
        const answer = await ask(prompt, AbortSignal.any([signal, this.#closed.signal]))
          .catch((error) => void transcript.noted(`The question was refused: ${messageOf(error)}`));
        if (answer !== undefined) transcript.noted(`Answer: ${answer}`);
        return answer;
      },
    };
  }
}
