/** The parts of pi's RPC records that roost reads. */

export interface PiUsage {
  totalTokens: number;
  cost: { total: number };
}

export type PiContent = string | { type: string; text?: string }[];

export interface PiMessage {
  role: string;
  content: PiContent;
  usage?: PiUsage;
  stopReason?: string;
  errorMessage?: string;
}

export interface PiDialog {
  type: "extension_ui_request";
  id: string;
  method: string;
  title?: string;
  message?: string;
  options?: string[];
  prefill?: string;
  timeout?: number;
}

export interface PiResponse {
  type: "response";
  id: string;
  success: boolean;
  error?: string;
  data?: {
    disposition?: string;
    messageCount?: number;
    model?: { provider: string; id: string; cost?: { input: number; output: number } };
  };
}

export type PiRecord =
  | PiResponse
  | PiDialog
  | { type: "agent_start" | "agent_settled" }
  | { type: "message_update"; assistantMessageEvent: { type: string; delta: string } }
  | { type: "message_end"; message: PiMessage }
  | { type: "tool_execution_start"; toolName: string; args: unknown }
  | { type: "tool_execution_end"; toolName: string; result?: { content: PiContent }; isError: boolean }
  | { type: "entry_appended"; entry: { type: string; usage?: PiUsage } }
  | { type: "compaction_end"; result?: { usage?: PiUsage } }
  | { type: "auto_retry_start"; errorMessage: string }
  | { type: "extension_error"; error: string };

export function textOf(content: PiContent = ""): string {
  return typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("");
}
