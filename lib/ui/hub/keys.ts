import { counted } from "../../protocol/text.ts";
import { bind, type Binding } from "./actions/action.ts";
import { GENERAL_ACTIONS } from "./actions/general.ts";
import { keyOf } from "./dialogs/dialog.ts";
import type { Hub } from "./hub.ts";
import type { KeyHint } from "./view/footer.ts";
import { HELP } from "./view/help.ts";

const STEPS = new Map([
  ["up", -1],
  ["k", -1],
  ["down", 1],
  ["j", 1],
  ["home", -Infinity],
  ["g", -Infinity],
  ["end", Infinity],
  ["G", Infinity],
]);
const PAGES = new Map([["pageUp", -1], ["ctrl+u", -0.5], ["pageDown", 1], ["space", 1], ["ctrl+d", 0.5]]);
const PANE_STEPS = new Map([["tab", 1], ["right", 1], ["l", 1], ["shift+tab", -1], ["left", -1], ["h", -1]]);

/** What only the owner of the terminal can do. */
export interface Exits {
  quit(): void;
  suspend(): void;
  repaint(): void;
}

function itemBindings(hub: Hub): Binding[] {
  const { selected } = hub.pane.list;
  return selected === undefined || hub.isReading ? [] : hub.pane.bindingsOf(selected, hub);
}

/** The keys that apply just now, the most useful first, and those that the footer always has room for. */
export function keyHints(hub: Hub): { hints: KeyHint[]; always: KeyHint[] } {
  if (hub.dialog) return { hints: hub.dialog.keys(), always: [] };
  const bindings = [...itemBindings(hub), ...hub.isZoomed ? [] : bind(GENERAL_ACTIONS, undefined, hub)];
  // An item's key hides the general one.
  const hints = bindings.filter(({ key }, index) => bindings.findIndex((other) => other.key === key) === index).sort((
    a,
    b,
  ) => Number(a.isMinor ?? false) - Number(b.isMinor ?? false))
    .map(({ key, label }): KeyHint => [key, label]);
  const always: KeyHint[] = hub.isZoomed
    ? [["↑↓", "scroll"], ["esc", "back"]]
    : [["tab", "pane"], ["?", "keys"], ["q", "quit"]];
  return { hints, always };
}

function quit(hub: Hub, exits: Exits): void {
  if (!hub.absence || hub.unanswered === 0) return exits.quit();
  hub.confirm(
    `The daemon has not taken ${counted(hub.unanswered, "change")} yet. Quit all the same?`,
    "quit",
    exits.quit,
  );
}

function act(key: string, hub: Hub): void {
  const { list } = hub.pane;
  const onItem = itemBindings(hub).find((binding) => binding.key === key);
  if (onItem && list.isDisplaced) return hub.say("The selected item had just gone, so that key did nothing", "bad");

  const binding = onItem ?? bind(GENERAL_ACTIONS, undefined, hub).find((binding) => binding.key === key);
  if (binding) hub.perform(binding.run);
}

export function handleKey(data: string, hub: Hub, exits: Exits): void {
  if (hub.deferring) {
    return void hub.deferring.then(() => {
      handleKey(data, hub, exits);
      hub.live.redraw();
    });
  }
  const key = keyOf(data);
  const { panes, pane, detail, dialog, isZoomed } = hub;
  if (key === "ctrl+z") return exits.suspend();
  if (key === "ctrl+l") return exits.repaint();
  hub.message = undefined;
  if (dialog && key !== "pageUp" && key !== "pageDown") return dialog.handleInput(data);

  const [step, pages, paneStep] = [STEPS.get(key), PAGES.get(key), PANE_STEPS.get(key)];
  const named = panes.find(({ title }) => title[0] === key);
  if (step) isZoomed ? detail.scrollBy(step) : pane.move(step);
  else if (pages) detail.scrollBy(Math.sign(pages) * Math.ceil(Math.abs(pages) * detail.pageRows));
  else if (isZoomed && ["escape", "q", "enter"].includes(key)) hub.closeZoom();
  else if (paneStep) hub.focus(panes.at((panes.indexOf(pane) + paneStep) % panes.length)!);
  else if (named) hub.focus(named);
  else if (key === "escape") pane.filter && pane.setFilter("");
  else if (key === "?") hub.zoomed === HELP ? hub.closeZoom() : hub.zoom(HELP);
  else if (key === "q" || key === "ctrl+c") quit(hub, exits);
  else act(key, hub);
}
