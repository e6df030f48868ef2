import type { Combined } from "../../git/combine.ts";
import type { Landed } from "../../git/land.ts";
import type { Lender } from "../../git/lender.ts";
import type { Committer } from "../../git/repository.ts";
import type { Candidate, Verdict } from "../../protocol/gate.ts";
import type { Site } from "../checks/site.ts";

/** How a landing has ended. A verdict means that the task leaves the queue with it. */
export type Arrival = Exclude<Landed, { kind: "landed" }> | Extract<Verdict, { kind: "landed" | "published" }>;

/** The way in which one task's change leaves the queue. */
export interface Lander {
  /** Set where the base does not move, so that the task needs no place in its queue and no newer commit of it. */
  standsAlone?: boolean;
  /** Learns where the base is now, if that takes more than reading it. */
  refresh(site: Site): Promise<void>;
  /** Keeps the base from moving until the next landing, or until the function that it gives is called. */
  reserve?(site: Site): Promise<() => void>;
  /** The commit to verify. */
  combine(place: Committer, onto: string): Promise<Combined>;
  land(site: Site, candidate: Candidate): Promise<Arrival>;
  /** Clears up after a landing that a killed clerk began, and tells what came of it. */
  recover(site: Site, candidate: Candidate): Promise<Arrival>;
  /** Runs once the landing is recorded. Its failure changes nothing. */
  afterwards?(site: Site, lender: Lender, candidate: Candidate): Promise<void>;
}

export function landedAs(how: string, candidate: Candidate): Arrival {
  return { kind: "landed", candidate, text: `${how} as ${candidate.commit.slice(0, 10)}` };
}
