import type { PermissionOption, RequestPermissionResponse } from "@agentclientprotocol/sdk/unstable";
import { contentText, type KnownCall } from "./acp_tool_calls.ts";
import type { UserPrompt } from "./driver.ts";

const DETAIL_MAX = 8000;

/** Every vendor's one-time options are `yes` and `no`, and come first. The others keep their names. */
function choicesOf(options: PermissionOption[]): Map<string, PermissionOption> {
  const [yes, no] = ["allow_once", "reject_once"].map((wanted) => options.find(({ kind }) => kind === wanted));
  const choices = new Map<string, PermissionOption>();
  if (yes) choices.set("yes", yes);
  if (no) choices.set("no", no);
  for (const option of options) {
    if (option !== yes && option !== no && !choices.has(option.name)) choices.set(option.name, option);
  }
  return choices;
}

function select(option: PermissionOption | undefined): RequestPermissionResponse {
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

/** Grants this call alone: `allow_always` may be written to the agent's own settings. Undefined if it cannot. */
export function grantOnce(options: PermissionOption[]): RequestPermissionResponse | undefined {
  const once = options.find(({ kind }) => kind === "allow_once");
  return once && select(once);
}

/** The question, with all that the user needs to judge the call. */
export function permissionPrompt(call: KnownCall, options: PermissionOption[]): UserPrompt {
  const title = call.title ?? call.name ?? "a tool call";
  const diffs = (call.content ?? []).flatMap((item) =>
    item.type === "diff" ? [`${item.path}\n${marked("-", item.oldText)}${marked("+", item.newText)}`] : []
  );
  const { command } = (call.rawInput ?? {}) as { command?: unknown };
  const input = typeof command === "string" ? command : JSON.stringify(call.rawInput ?? {});
  const detail = [...diffs.length > 0 ? diffs : [input], contentText(call.content)]
    .filter((part) => part !== "{}" && !title.includes(part)).join("\n");
  const text = `Allow ${title}?\n${detail}`.trimEnd();
  return {
    kind: "permission",
    text: text.length > DETAIL_MAX
      ? `${text.slice(0, DETAIL_MAX)}\n… and ${text.length - DETAIL_MAX} characters more`
      : text,
    choices: [...choicesOf(options).keys()],
  };
}

export function verdictOf(answer: string | undefined, options: PermissionOption[]): RequestPermissionResponse {
  return select(answer === undefined ? undefined : choicesOf(options).get(answer));
}

export function isGrant(answer: string | undefined, options: PermissionOption[]): boolean {
  return answer !== undefined && choicesOf(options).get(answer)?.kind.startsWith("allow") === true;
}

function marked(mark: string, text: string | null | undefined): string {
  return text ? `${text.trimEnd().replace(/^/gm, `${mark} `)}\n` : "";
}
