import { folded } from "../../../protocol/plan_names.ts";
import type { Part } from "./parts.ts";

/** Words with which people say that a prerequisite is met, and which its title does not have. */
const FILLER =
  /^(?:the|a|an|of|in|is|are|be|must|being|complete|completed|completion|done|finished|ready|implemented)$/;
/** A word that more titles have tells none of them apart. */
const HOLDERS_MAX = 50;

function wordsOf(text: string): string[] {
  return (folded(text.slice(0, 200)).match(/[\p{L}\d]+/gu) ?? []).filter((word) => !FILLER.test(word))
    .map((word) => word.replace(/s$/, ""));
}

/** Finds the part that prose names by some words of its title, as "the schema" names "Design the database schema". */
export class TitleWords {
  #holders: Map<string, Set<Part>> | undefined;

  constructor(private readonly parts: Part[]) {}

  /** The one part before `line` whose title has every word of `text`. Looking back alone, a guess can make no loop. */
  find(text: string, line: number): Part | undefined {
    const holders = this.#holders ??= this.#index();
    const [rarest, ...others] = wordsOf(text).map((word) => holders.get(word) ?? new Set<Part>())
      .sort((a, b) => a.size - b.size);
    if (!rarest || rarest.size > HOLDERS_MAX) return undefined;
    const found = [...rarest].filter((part) => part.entry.line < line && others.every((holding) => holding.has(part)));
    return found.length === 1 ? found[0] : undefined;
  }

  #index(): Map<string, Set<Part>> {
    const holders = new Map<string, Set<Part>>();
    for (const part of this.parts) {
      for (const word of wordsOf(part.title)) if (!holders.get(word)?.add(part)) holders.set(word, new Set([part]));
    }
    return holders;
  }
}
