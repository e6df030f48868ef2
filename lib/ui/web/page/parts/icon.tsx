import type { VNode } from "preact";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

/** Strokes on a square of 24. */
const PATHS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  board: "M4 4h4v16H4zM10 4h4v10h-4zM16 4h4v13h-4z",
  fleet: "M4 5h16v6H4zM4 13h16v6H4zM8 8h.01M8 16h.01",
  timeline: "M4 6h9M9 12h11M6 18h8",
  graph: "M3 9h6v6H3zM15 3h6v6h-6zM15 15h6v6h-6zM9 12h3M15 6h-3v12h3",
  question: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.5M12 16.5h.01`,
  permission: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM12 8v4M12 15.5h.01",
  merge:
    "M7 8v13M7 8c0 4 4 6 8 6M7 3a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM17.5 11.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  plan: "M11 4l1.8 5.2L18 11l-5.2 1.8L11 18l-1.8-5.2L4 11l5.2-1.8zM19 16v4M17 18h4",
  notice: `${RING}M12 11v5M12 8h.01`,
  ready: RING,
  blocked: `${RING}M8.5 12h7`,
  claimed: `${RING}M12 7v5l3 2`,
  review: "M12 3l9 9-9 9-9-9z",
  done: `${RING}M8.5 12.5l2.5 2.5 4.5-5.5`,
  failed: `${RING}M9 9l6 6M15 9l-6 6`,
  dropped: `${RING}M6 18L18 6`,
  check: "M5 12.5l4.5 4.5L19 7",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
  down: "M6 9.5l6 6 6-6",
  back: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  send: "M12 19V5M6 11l6-6 6 6",
  play: "M7 5l12 7-12 7z",
  pause: "M8 5v14M16 5v14",
  bell: "M6 10a6 6 0 0 1 12 0c0 5 2 7 2 7H4s2-2 2-7zM10 20.5h4",
  keys: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM20 20l-4.8-4.8",
  comment: "M4 5h16v11H10l-4 4v-4H4z",
  more: "M5 12h.01M12 12h.01M19 12h.01",
  terminal: "M5 7l5 5-5 5M12 17h7",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
