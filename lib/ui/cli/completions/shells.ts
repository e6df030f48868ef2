import type { CompletionTree } from "./tree.ts";

export const SHELLS: Record<string, () => Promise<{ script(tree: CompletionTree): string }>> = {
  bash: () => import("./bash.ts"),
  zsh: () => import("./zsh.ts"),
  fish: () => import("./fish.ts"),
};
