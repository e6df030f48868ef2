import { resetCheckout } from "../../git/clean_checkout.ts";
import type { Lender } from "../../git/lender.ts";
import { checkSpare } from "../../git/spares.ts";
import { fillSubmodules } from "../../git/submodules.ts";
import { treeOf } from "../../git/trees.ts";
import type { Failure } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import { CacheLedger } from "./cache_ledger.ts";

/** Runs a gate's commands in the checkouts of one slot, so that neither a pass nor a failure is owed to earlier checks. */
export class CleanCheck {
  /**
   * @param site At the user's repository.
   * @param cache The gate's patterns.
   * @param run Runs the commands in the checkout at `top`.
   */
  constructor(
    private readonly site: Site,
    private readonly lender: Lender,
    private readonly spares: string,
    private readonly slot: number,
    private readonly cache: string[],
    private readonly run: (top: string) => Promise<Failure | undefined>,
  ) {}

  /** @param redBases The commits of the base that have failed to fill a cache. This may add to them. */
  async of(commit: string, redBases: Set<string>): Promise<Failure | undefined> {
    const { site, lender, lender: { baseTip }, spares, slot, cache } = this;
    const top = checkSpare(spares, lender, slot, cache);
    const ledger = new CacheLedger(top);
    if (cache.length === 0) {
      ledger.forget();
      return await this.#cold(top, commit);
    }
    const wasUsed = !ledger.isEmpty;
    // A commit that has passed is checked again only if that pass did not count, and a test runner may have cached it.
    await ledger.keepHistoryOf(site, baseTip ? [`${commit}^`, baseTip] : [`${commit}^`]);
    // Where checks are of work that awaits review, none would ever leave a cache that the next may use.
    if (wasUsed && ledger.isEmpty && baseTip && baseTip !== commit && !redBases.has(baseTip)) {
      site.log("── Filling the cache from the base, since it was of work that has not landed\n");
      if (await this.#warm(top, baseTip, ledger)) {
        redBases.add(baseTip);
        ledger.forget();
      }
      site.log(`── Checking ${commit.slice(0, 10)}\n`);
    }
    const isWarm = !ledger.isEmpty;
    const failure = await this.#warm(top, commit, ledger);
    if (!failure || !isWarm) return failure;
    site.log("── Checking again without the cache\n");
    // A second checkout is used, so that a true failure does not cost the cache.
    const again = await this.#cold(checkSpare(spares, lender, `${slot}-cold`, []), commit);
    if (!again) ledger.forget();
    return again;
  }

  async #cold(top: string, commit: string): Promise<Failure | undefined> {
    const place = { ...this.site, cwd: top };
    await resetCheckout(this.lender, place, commit, {});
    await fillSubmodules(place, this.lender.top);
    return await this.run(top);
  }

  async #warm(top: string, commit: string, ledger: CacheLedger): Promise<Failure | undefined> {
    const { site, lender, cache } = this;
    const place = { ...site, cwd: top };
    const reset = (): Promise<void> => resetCheckout(lender, place, commit, { cache: ledger.isEmpty ? [] : cache });
    const [tree] = await Promise.all([treeOf(site, commit), reset()]);
    await ledger.removeSpoilt(place).catch(() => {
      site.signal.throwIfAborted();
      ledger.forget();
      return reset();
    });
    await fillSubmodules(place, lender.top);
    ledger.begin();
    const failure = await this.run(top);
    if (!failure) ledger.notePass(tree);
    return failure;
  }
}
