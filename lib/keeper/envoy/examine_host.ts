import { currentEnvironment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import type { HostFacts } from "../../protocol/hosts.ts";
import { Way } from "./way.ts";

const PATIENCE_MS = 120_000;
const LEASE_MS = 60_000;

/** Reaches a host as its envoy would, without disturbing that one's workers. */
export async function examineHost(home: Home, host: string): Promise<HostFacts & { roundTripMs: number }> {
  home.prepare();
  const [way, env, done] = [new Way(home, host, "doctor"), currentEnvironment(), new AbortController()];
  const timer = setTimeout(() => done.abort(new Error("It gave no answer in two minutes")), PATIENCE_MS);
  const place = `doctor-${crypto.randomUUID().slice(0, 4)}`;
  try {
    const { outpost } = await way.connect(
      {
        place,
        mayCreate: true,
        leaseMs: LEASE_MS,
        env,
        signal: done.signal,
        onWait: (why) => done.abort(new Error(why)),
      },
      { procedures: { beat: () => [] }, onStream: () => Promise.reject(new Error("It has no work here")) },
    );
    const facts = await outpost.call("examine");
    const askedAt = performance.now();
    await outpost.call("assign", []);
    return { ...facts, roundTripMs: performance.now() - askedAt };
  } catch (error) {
    throw done.signal.reason ?? error;
  } finally {
    clearTimeout(timer);
    done.abort();
    await way.carrier.sweep?.(() => false, env).catch(() => {});
  }
}
