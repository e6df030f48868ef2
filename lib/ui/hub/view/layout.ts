/** From this width on, the detail stands beside the lists and not below them. */
export const WIDE_COLUMNS = 110;

export interface Claim {
  /** Rows that it gets before any other has more. */
  least: number;
  /** Rows that it can fill. */
  wanted: number;
  /** Its part of the rows that are contested. */
  weight: number;
}

/** Shares `rows` out. What nobody can fill goes to the claim at `taker`. */
export function shareRows(claims: Claim[], rows: number, taker: number): number[] {
  const heights = claims.map(() => 0);
  const neediest = (limit: "least" | "wanted"): number | undefined =>
    [...claims.keys()].filter((index) => heights[index]! < claims[index]![limit])
      .sort((a, b) => (heights[a]! + 1) / claims[a]!.weight - (heights[b]! + 1) / claims[b]!.weight)[0];
  for (let left = rows; left > 0; left--) heights[neediest("least") ?? neediest("wanted") ?? taker]!++;
  return heights;
}
