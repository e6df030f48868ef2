/** What the browser keeps for this page. A browser that forbids storage still works, until the page is loaded again. */
import { useEffect, useReducer } from "preact/hooks";

/** Values that the browser refused to keep. */
const unsaved = new Map<string, unknown>();
const changes = new EventTarget();

export function recall<Value>(key: string): Value | undefined {
  if (unsaved.has(key)) return unsaved.get(key) as Value;
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** Undefined forgets it. */
export function remember(key: string, value: unknown): void {
  try {
    if (value === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
  changes.dispatchEvent(new Event(key));
}

addEventListener("storage", ({ key }) => key && changes.dispatchEvent(new Event(key)));

/** State that survives a reload, and is the same in every tab. */
export function useStored<Value>(key: string, initial: Value): [Value, (value: Value | undefined) => void] {
  const [, redraw] = useReducer<number, unknown>((count) => count + 1, 0);
  useEffect(() => {
    changes.addEventListener(key, redraw);
    return () => changes.removeEventListener(key, redraw);
  }, [key]);
  return [recall<Value>(key) ?? initial, (value) => {
    remember(key, value);
    redraw(0);
  }];
}
