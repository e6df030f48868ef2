/** Taking timings, and writing them down. */

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]!;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

export async function elapsedMs(action: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await action();
  return performance.now() - startedAt;
}

/** Takes one sample of each figure that it names. */
export type Trial = () => Record<string, number> | Promise<Record<string, number>>;

/**
 * Runs the trials in turn, round after round, so that a drift in the machine's speed hits all alike.
 *
 * @param warmUps Rounds that come first and do not count.
 * @returns The median of each figure.
 */
export async function interleave(
  trials: (Trial | undefined)[],
  { rounds, warmUps }: { rounds: number; warmUps: number },
): Promise<Record<string, number>> {
  const samples: Record<string, number[]> = {};
  for (let round = -warmUps; round < rounds; round++) {
    for (const trial of round % 2 ? trials.toReversed() : trials) {
      const figures = await trial?.() ?? {};
      if (round >= 0) { for (const [name, value] of Object.entries(figures)) (samples[name] ??= []).push(value); }
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

/** Three significant digits, or the whole number. */
export function figure(value: number): string {
  return value.toLocaleString("en-US", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

export function markdownRow(cells: string[]): string {
  return `| ${cells.join(" | ")} |`;
}

export function markdownHead(titles: string[]): string {
  return `${markdownRow(titles)}\n${markdownRow(titles.map(() => "---"))}`;
}
