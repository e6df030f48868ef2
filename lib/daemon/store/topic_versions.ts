/**
 * Tells a keeper whether its agenda may have changed since it last asked. A version moves on when the topic's waits are
 * woken, and not when it is signalled: until a long change commits, others still read the agenda as it was.
 */
export class TopicVersions {
  readonly #counts = new Map<string, number>();
  /** Tells this daemon's versions from an earlier one's, which a surviving keeper may still have. */
  readonly #epoch = Math.floor(Math.random() * 2 ** 48);

  of(topic: string): string {
    if (!this.#counts.has(topic)) this.#counts.set(topic, 0);
    return `${this.#epoch} ${this.#counts.get(topic)}`;
  }

  /** A topic whose version nobody has asked for is not counted. */
  advance(topics: string[]): void {
    for (const topic of topics) {
      const count = this.#counts.get(topic);
      if (count !== undefined) this.#counts.set(topic, count + 1);
    }
  }
}
