import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { LineComment } from "../../../../../protocol/review.ts";
import { counted, plainText } from "../../../../../protocol/text.ts";
import { useModule } from "../../model/hooks.ts";
import { Icon } from "../../parts/icon.tsx";
import { codeOf } from "./code.tsx";
import { CommentView } from "./comment.tsx";
import { blankComment, type Draft } from "./draft.ts";
import type { Block, Line } from "./patch.ts";

const loadColours = () => import("./colours.ts");
const SIGNS = { same: "", added: "+", removed: "−" };

const approaches = new WeakMap<Element, () => void>();
const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) approaches.get(target)?.();
}, { rootMargin: "1500px 0px" });

export interface DiffTerms {
  isSplit: boolean;
  /** Undefined where no comment can be sent. */
  draft: Draft | undefined;
  /** The reviewer's, on the commit that is shown. */
  remarks: LineComment[];
}

/** Side by side, a line stands beside its twin. Unchanged lines stand on both sides. */
function rowsOf(lines: Line[], isSplit: boolean): (Line | undefined)[][] {
  if (!isSplit) return lines.map((line) => [line]);
  return lines.flatMap((line) => {
    if (line.kind === "same") return [[line, line]];
    if (line.kind === "removed") return [[line, line.twin]];
    return line.twin ? [] : [[undefined, line]];
  });
}

function Lines({ path, block, isSplit, draft, remarks }: DiffTerms & { path: string; block: Block }): VNode {
  const painter = useModule(loadColours).value;
  const rows = useMemo(() => rowsOf(block.lines, isSplit), [block, isSplit]);
  const code = useMemo(() => {
    const lines = [...new Set([...block.lines, ...rows.flat()])].filter((line) => line !== undefined);
    const colours = painter?.coloursOf(path, lines);
    return new Map(
      lines.map((line) => [line, { nodes: codeOf(line, colours?.get(line)), blank: blankComment(path, line) }]),
    );
  }, [rows, painter]);
  const anchors = useMemo(() => new Set([...code.values()].map(({ blank }) => blank.anchor)), [code]);
  const own = draft?.comments.filter(({ anchor }) => anchors.has(anchor)) ?? [];
  const editing = draft?.editing !== undefined && anchors.has(draft.editing) ? draft.editing : undefined;

  const half = (line: Line | undefined, side: number): VNode => {
    if (!line) return <div class="line absent" />;
    const { nodes, blank } = code.get(line)!;
    const isOld = line.kind === "removed" || (isSplit && side === 0);
    const numbers = (
      <>
        {!isSplit && <span class="before">{line.kind !== "added" && `${line.old} `}</span>}
        <span class={isOld && !isSplit ? "lost" : undefined}>{isOld ? line.old : line.new}</span>
      </>
    );
    // A click on the code may be the end of selecting it. The button leaves any selection as it is.
    const open = ({ target }: Event): unknown =>
      ((target as Element).closest("button") || getSelection()!.isCollapsed) && draft?.edit(blank.anchor);
    const label = line.kind === "same"
      ? `Comment on unchanged line ${line.old} → ${line.new}`
      : `Comment on ${line.kind} line ${isOld ? line.old : line.new}`;
    return (
      <div class={`line ${line.kind}`} onClick={open}>
        {draft && !(line.kind === "same" && isOld)
          ? (
            <button
              type="button"
              class="numbers"
              tabIndex={-1}
              data-item
              aria-label={label}
              aria-expanded={editing === blank.anchor}
            >
              {numbers}
            </button>
          )
          : <span class="numbers">{numbers}</span>}
        <span class="sign">{SIGNS[line.kind]}</span>
        <code>{nodes}</code>
      </div>
    );
  };
  const below = (line: Line): VNode[] => {
    const { blank } = code.get(line)!;
    const comment = own.find(({ anchor }) => anchor === blank.anchor) ?? (editing === blank.anchor ? blank : undefined);
    const said = line.kind === "removed"
      ? []
      : remarks.filter((remark) => remark.file === path && remark.line === line.new);
    return [
      ...said.map(({ text }, at) => (
        <p key={at} class="comment">
          <Icon name="comment" />
          <span class="grows verbatim">{plainText(text)}</span>
          <span class="badge review">Reviewer</span>
        </p>
      )),
      ...comment ? [<CommentView key={blank.anchor} comment={comment} draft={draft!} />] : [],
    ];
  };
  // The page is drawn anew after any news, and after each letter of a comment. Only that comment's block has changed.
  return useMemo(() => (
    <>
      {rows.map((row, at) => [
        isSplit ? <div key={at} class="pair">{row.map(half)}</div> : half(row[0], 1),
        [...new Set(row)].flatMap((line) => line ? below(line) : []),
      ])}
    </>
  ), [code, editing, draft === undefined, JSON.stringify([own, remarks])]);
}

/** Far from the window a block is plain text, which costs little and which the browser's search still finds. */
export function BlockView(props: DiffTerms & { path: string; block: Block; isFirst: boolean }): VNode {
  const { block: { lines, skipped }, isFirst, isSplit, draft } = props;
  const [isNear, setNear] = useState(isFirst);
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (isNear) return;
    const target = element.current!;
    approaches.set(target, () => setNear(true));
    observer.observe(target);
    return () => observer.unobserve(target);
  }, [isNear]);
  const height = isSplit ? rowsOf(lines, true).length : lines.length;
  return (
    <>
      {skipped! > 0 && <p class="skipped">{counted(skipped!, "unchanged line")}</p>}
      <div
        ref={element}
        class={`block${draft ? " takes-comments" : ""}`}
        style={{ containIntrinsicBlockSize: `auto ${height}lh` }}
      >
        {isNear ? <Lines {...props} /> : (
          <pre
            style={{ height: `${height}lh` }}
          >{lines.map(({ kind, text }) => `${SIGNS[kind] || " "} ${text}`).join("\n")}</pre>
        )}
      </div>
    </>
  );
}
