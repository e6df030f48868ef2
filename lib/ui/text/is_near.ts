/** Whether one letter dropped from either or both makes them the same, which also covers a swap of two. */
export function isNear(a: string, b: string): boolean {
  const variants = (
    text: string,
  ): string[] => [text, ...[...text].map((_, at) => text.slice(0, at) + text.slice(at + 1))];
  const ofA = new Set(variants(a));
  return b.length < 40 && variants(b).some((variant) => ofA.has(variant));
}
