export type Spread = { count: number; p50: number | null; p95: number | null; p99: number | null; max: number | null };

/** Nearest-rank percentiles, which are null without samples. */
export function spreadOf(samples: number[]): Spread {
  const sorted = Float64Array.from(samples).sort();
  const at = (share: number): number | null =>
    sorted.length === 0 ? null : rounded(sorted[Math.ceil(share * sorted.length) - 1]!);
  return { count: sorted.length, p50: at(0.5), p95: at(0.95), p99: at(0.99), max: at(1) };
}

export function rounded(value: number): number {
  return Math.round(value * 10) / 10;
}

export function megabytes(bytes: number): number {
  return rounded(bytes / 1e6);
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** The numbers from 1 to `count`. */
export function upTo(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index + 1);
}
