/** What a user may let an agent do unasked: the kinds of tool call that ACP names, or all of them. */
export const TOOL_KINDS = ["read", "search", "edit", "move", "delete", "execute", "fetch", "other", "all"] as const;
