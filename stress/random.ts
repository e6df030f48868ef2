/** Numbers that follow from a seed, so that a run's choices can be made again. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed >>> 0;
  }

  /** A whole number from 0 up to, but not including, `limit`. */
  below(limit: number): number {
    // A Weyl sequence through MurmurHash3's finaliser: neighbouring seeds give unrelated numbers.
    let bits = this.#state = (this.#state + 0x9e3779b9) >>> 0;
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return Math.floor(((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32 * limit);
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }

  /** Every item once, and picks from `further` until there are `count`, in a random order. */
  deal<Item>(items: readonly Item[], count: number, further: readonly Item[] = items): Item[] {
    const dealt: Item[] = [];
    for (let index = 0; index < Math.max(count, items.length); index++) {
      dealt.splice(this.below(index + 1), 0, items[index] ?? this.pick(further));
    }
    return dealt;
  }

  /** Another source, which follows from this one's seed and then goes its own way. */
  fork(): Random {
    return new Random(this.below(2 ** 32));
  }
}
