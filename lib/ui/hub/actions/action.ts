import type { Hub } from "../hub.ts";

/** What a key does to one kind of item. The footer, the help and the key itself all derive from it. */
export interface Action<Item> {
  key: string;
  /** A word or two, for the footer. */
  label: string;
  help: string;
  /** Whether it is left to the end of the footer, where it may not fit. */
  isMinor?: boolean | ((hub: Hub) => boolean);
  applies?(item: Item, hub: Hub): boolean;
  /** What it throws is shown to the user. */
  run(item: Item, hub: Hub): unknown;
}

/** An action with its item. Whatever it asks first, it is carried out on that item and no other. */
export interface Binding {
  key: string;
  label: string;
  isMinor?: boolean;
  run(): unknown;
}

export function bind<Item>(actions: readonly Action<Item>[], item: Item, hub: Hub): Binding[] {
  return actions.filter(({ applies }) => applies?.(item, hub) ?? true)
    .map(({ key, label, isMinor, run }) => ({
      key,
      label,
      isMinor: typeof isMinor === "function" ? isMinor(hub) : isMinor,
      run: () => run(item, hub),
    }));
}
