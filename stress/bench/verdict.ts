import { figure } from "./figures.ts";

/** One line of the table. */
export interface Verdict {
  work: string;
  roost: string;
  beside: string;
  ratio: string;
  target: string;
  result: "pass" | "**miss**" | "no peer";
}

/** What roost is compared with. The value is undefined if that is not installed. */
export interface Baseline {
  name: string;
  value: number | undefined;
}

export interface Measured {
  work: string;
  value: number;
  /** A time or a size, unless it is `/s`. */
  unit: "ms" | "MB" | "KB" | "/s";
}

function shown(value: number, unit: Measured["unit"]): string {
  return `${figure(value)}${unit === "/s" ? "" : " "}${unit}`;
}

function verdict(measured: Measured, baseline: Baseline | undefined, target: string, holds: boolean): Verdict {
  const { work, value, unit } = measured;
  const beside = baseline?.value === undefined ? "" : `${baseline.name}: ${shown(baseline.value, unit)}`;
  return { work, roost: shown(value, unit), beside, ratio: "", target, result: holds ? "pass" : "**miss**" };
}

function compared(measured: Measured, baseline: Baseline, target: string, minSpeedUp: number): Verdict {
  if (baseline.value === undefined) return { ...verdict(measured, baseline, target, false), result: "no peer" };
  const speedUp = measured.unit === "/s" ? measured.value / baseline.value : baseline.value / measured.value;
  const ratio = speedUp >= 1 ? `${speedUp.toFixed(2)}× faster` : `${(1 / speedUp).toFixed(2)}× slower`;
  return { ...verdict(measured, baseline, target, speedUp >= minSpeedUp), ratio };
}

export function fasterBy(factor: number, measured: Measured, baseline: Baseline): Verdict {
  return compared(measured, baseline, `${factor}× faster`, factor);
}

export function withinFactor(factor: number, measured: Measured, baseline: Baseline): Verdict {
  return compared(measured, baseline, `within ${factor}×`, 1 / factor);
}

export function under(bound: number, measured: Measured, baseline?: Baseline): Verdict {
  return verdict(measured, baseline, `under ${shown(bound, measured.unit)}`, measured.value < bound);
}

/** A count of things that must not happen. */
export function none(work: string, count: number, others: Baseline[]): Verdict {
  const beside = others.map(({ name, value }) => `${name}: ${value}`).join(", ");
  return { work, roost: String(count), beside, ratio: "", target: "none", result: count === 0 ? "pass" : "**miss**" };
}
