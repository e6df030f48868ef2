/** The keyboard. A key presses the control that names it in `aria-keyshortcuts`, so the two cannot differ. */

const ITEM = "[data-item]";
/** Keys that follow each other this closely are one stretch of typing. */
const TYPING_MS = 1000;

let typedAt = -Infinity;

const isShown = (element: Element): boolean => element.checkVisibility();
const shownOf = (selector: string): HTMLElement[] =>
  [...document.querySelectorAll<HTMLElement>(selector)].filter(isShown);

/** The neighbour of the element that has the focus or, if that is out of sight, the one nearest the window's top. */
function neighbour(selector: string, by: 1 | -1): HTMLElement | undefined {
  const all = shownOf(selector);
  const at = all.findIndex((element) => element.contains(document.activeElement));
  const { top = Infinity, bottom = 0 } = all[at]?.getBoundingClientRect() ?? {};
  if (bottom > 0 && top < innerHeight) return all[at + by];
  return all.find((element) => element.getBoundingClientRect().bottom > 0) ?? all.at(-1);
}

function step(selector: string, by: 1 | -1, block: ScrollLogicalPosition): void {
  const next = neighbour(selector, by);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block, inline: "nearest" });
}

/** A control inside an item answers only while that item has the focus. */
function controlFor(key: string): HTMLElement | undefined {
  const name = /^[A-Z]$/.test(key) ? `Shift+${key}` : key;
  const controls = shownOf(`[aria-keyshortcuts="${CSS.escape(name)}"]`);
  const item = document.activeElement?.closest(ITEM);
  return controls.find((control) => item?.contains(control)) ?? controls.find((control) => !control.closest(ITEM));
}

function onKey(event: KeyboardEvent): void {
  const { key } = event;
  const target = event.target as HTMLElement;
  if (key === "Enter") typedAt = -Infinity;
  if (event.defaultPrevented || event.isComposing || event.altKey) return;
  if (event.ctrlKey || event.metaKey) return void (key === "Enter" && target.closest("form")?.requestSubmit());
  if (document.querySelector("dialog[open]")) return;
  const isInField = target.matches("input, textarea, select");
  // A field may go while the user types, as when its question is withdrawn. The rest of their words are no commands.
  const isTyping = isInField || (target === document.body && event.timeStamp - typedAt < TYPING_MS);
  typedAt = isTyping && key !== "Escape" && key !== "Enter" ? event.timeStamp : -Infinity;
  if (isTyping) {
    if (key === "Escape") {
      (target.closest<HTMLElement>(ITEM) ?? document.querySelector("main"))?.focus({ preventScroll: true });
    }
    return;
  }
  if (key === "j" || key === "k") return step(ITEM, key === "j" ? 1 : -1, "nearest");
  if (key === "n" || key === "p") return step("[data-file]", key === "n" ? 1 : -1, "start");
  // A key that is held must not work its way through the inbox.
  const control = event.repeat || (key === "Enter" && !target.matches(ITEM)) ? undefined : controlFor(key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input, textarea")) control.focus();
  else control.click();
}

/** The first click of two may have put another button under the pointer, for which the second was not meant. */
function dropSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button:not([data-repeats])")) return;
  event.preventDefault();
  event.stopPropagation();
}

export function watchKeys(): void {
  addEventListener("keydown", onKey);
  addEventListener("click", dropSecondClick, true);
}
