import { decodePrintableKey, parseKey } from "@earendil-works/pi-tui/dist/keys.js";
import type { Box } from "../view/box.ts";
import type { KeyHint } from "../view/footer.ts";

/** Something that takes all keys until it is closed. It is drawn below the panes. */
export interface Dialog {
  handleInput(data: string): void;
  box(width: number, maxHeight: number): Box;
  keys(): KeyHint[];
}

/** The character that was typed, or a name such as `enter` or `ctrl+d`, under any keyboard protocol. */
export function keyOf(data: string): string {
  if (/^[!-~]$/.test(data)) return data;
  const printable = decodePrintableKey(data)?.trim();
  return printable || (parseKey(data) ?? "");
}
