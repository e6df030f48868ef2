/**
 * What befalls some requests before the client's last, successful try. `send` sends them, and each mishap resolves to
 * the answers that the client has seen.
 */
export const MISHAPS = {
  none: () => [],
  retried: (_, send) => send(),
  async crashAfterCommit(inner, send) {
    const answers = await send();
    inner.crash()();
    inner.ringAlarms();
    return answers;
  },
  async crashBeforeCommit(inner, send) {
    let restart;
    inner.store.beforeCommit = () => restart ??= inner.crash();
    await send();
    restart();
    inner.ringAlarms();
    return [];
  },
  async failedCommit(inner, send) {
    const mend = inner.failCommits();
    const answers = await send();
    mend();
    return answers;
  },
};
