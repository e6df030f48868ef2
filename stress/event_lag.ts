/** Agents come back with a back-off, so a restart is taken to last this much longer than the daemon's absence. */
export const RECOVERY_MS = 5000;

/** One report, as one subscriber got it. */
export interface Sighting {
  reportedAt: number;
  seenAt: number;
}

export interface Outage {
  killedAt: number;
  backAt: number;
}

/** The lags in ms: of reports made in normal running, of those among them made after the restart, and of the rest. */
export function splitLags(
  sightings: Sighting[],
  { killedAt, backAt }: Outage,
): { steady: number[]; afterRestart: number[]; inRestart: number[] } {
  const lagsOf = (isWanted: (reportedAt: number) => boolean): number[] =>
    sightings.filter(({ reportedAt }) => isWanted(reportedAt)).map(({ reportedAt, seenAt }) => seenAt - reportedAt);
  const recoveredAt = backAt + RECOVERY_MS;
  return {
    steady: lagsOf((at) => at < killedAt || at > recoveredAt),
    afterRestart: lagsOf((at) => at > recoveredAt),
    inRestart: lagsOf((at) => at >= killedAt && at <= recoveredAt),
  };
}

export function lagWasMeasured({ afterRestart }: { afterRestart: number[] }): string[] {
  return afterRestart.length > 0 ? [] : ["No hub saw a report that was made after the restart"];
}
