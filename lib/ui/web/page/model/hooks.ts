import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../../protocol/errors.ts";
import type { News } from "../../../app/live/news.ts";
import { Refresher } from "../../../app/live/refresher.ts";
import { model } from "./model.ts";

export interface Answer<Value> {
  /** The last answer stays while the next loads. */
  value?: Value;
  error?: string;
}

/** Runs a query now and when `inputs` change, and again after any news that `concerns` it. */
export function useRefresher(
  query: Pick<Refresher<unknown>, "now" | "soon">,
  concerns: (news: News) => boolean,
  inputs: unknown[] = [],
): void {
  useLayoutEffect(() => {
    const hear = (entries: News[] | null): void => void ((entries?.some(concerns) ?? true) && query.soon());
    model.hearers.add(hear);
    query.now();
    return () => void model.hearers.delete(hear);
  }, [query, ...inputs]);
}

/** The answer to a query, kept fresh. */
export function useQuery<Value>(
  load: () => Promise<Value>,
  concerns: (news: News) => boolean,
  inputs: unknown[] = [],
): Answer<Value> & { refresh(): Promise<void> } {
  const [answer, setAnswer] = useState<Answer<Value>>({});
  const latest = useRef(load);
  latest.current = load;
  const query = useMemo(() =>
    new Refresher(
      () => latest.current(),
      (value) => setAnswer({ value }),
      (error) => setAnswer({ error: messageOf(error) }),
    ), []);
  useRefresher(query, concerns, inputs);
  return { ...answer, refresh: () => query.now() };
}

/** Runs one action at a time, and tells the text that it returns or the error that it throws. */
export function useAction(
  onError: (error: unknown) => void = (error) => model.complain(error),
): [isBusy: boolean, perform: (action: () => unknown) => Promise<void>] {
  const [isBusy, setBusy] = useState(false);
  // The state is set only with the next frame, which a second click may precede.
  const isRunning = useRef(false);
  return [isBusy, async (action) => {
    if (isRunning.current) return;
    setBusy(isRunning.current = true);
    try {
      const outcome = await action();
      if (typeof outcome === "string") model.say(outcome);
    } catch (error) {
      onError(error);
    }
    setBusy(isRunning.current = false);
  }];
}

/** About as long as it takes to see that something has moved and to hold a finger back. */
const SETTLE_MS = 450;

/** What has just come or moved takes no click, which was meant for whatever had its place. */
export function letSettle(element: Element | null): void {
  element?.animate({ pointerEvents: ["none", "none"] }, SETTLE_MS);
}

const modules = new WeakMap<object, unknown>();

/** Code that is fetched only once it is needed. `load` must be the same function each time. */
export function useModule<Module>(load: (() => Promise<Module>) | undefined): Answer<Module> {
  const [answer, setAnswer] = useState<Answer<Module>>({});
  useLayoutEffect(() => {
    if (!load || modules.has(load)) return;
    load().then((value) => {
      modules.set(load, value);
      setAnswer({ value });
    }, () => setAnswer({ error: "This part of the page could not be fetched. Is roost web running? Then reload" }));
  }, [load]);
  return load && modules.has(load) ? { value: modules.get(load) as Module } : answer;
}

/** The time, which moves on every `stepMs`. */
export function useNow(stepMs: number): number {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setNow(Date.now()), stepMs);
    return () => clearInterval(timer);
  }, [stepMs]);
  return Date.now();
}

/** The same width as in the style sheets. */
const WIDE = matchMedia("(min-width: 900px)");
WIDE.addEventListener("change", () => model.redraw());

export const isWide = (): boolean => WIDE.matches;
