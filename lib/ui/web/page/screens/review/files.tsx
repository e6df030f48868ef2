import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../../../../protocol/text.ts";
import { isWide } from "../../model/hooks.ts";
import { amend, currentRoute, to } from "../../model/route.ts";
import { Icon } from "../../parts/icon.tsx";
import { grouped } from "../../parts/pieces.tsx";
import { BlockView, type DiffTerms } from "./block_view.tsx";
import type { Draft } from "./draft.ts";
import { type FileChange, shownPath } from "./patch.ts";

export function Stat({ added, removed }: Pick<FileChange, "added" | "removed">): VNode {
  return (
    <span class="stat">
      {added > 0 && <span class="done">+{grouped(added)}</span>}
      {removed > 0 && <span class="failed">−{grouped(removed)}</span>}
    </span>
  );
}

function Path({ path }: { path: string }): VNode {
  const shown = shownPath(path);
  const cut = shown.lastIndexOf("/") + 1;
  return (
    <span class="path grows">
      <span class="soft">{shown.slice(0, cut)}</span>
      {shown.slice(cut)}
    </span>
  );
}

export function showFile(files: FileChange[], wanted: string | null): void {
  document.getElementById(`file-${files.findIndex(({ path }) => path === wanted)}`)?.scrollIntoView();
}

export function FileList({ files, draft }: { files: FileChange[]; draft: Draft | undefined }): VNode {
  const { path: screen, params } = currentRoute();
  return (
    <details class="card file-list" open={isWide()}>
      <summary>{counted(files.length, "file")}</summary>
      <nav class="rows" aria-label="Files">
        {files.map((file, at) => {
          const comments = draft?.comments.filter((comment) => comment.file === file.path).length ?? 0;
          const show = (event: Event): void => {
            event.preventDefault();
            amend({ file: file.path });
            showFile(files, file.path);
          };
          return (
            <a
              key={at}
              class="row"
              href={to(screen.join("/"), { ...Object.fromEntries(params), file: file.path })}
              onClick={show}
            >
              <Path path={file.path} />
              {comments > 0 && (
                <span class="badge waiting" title={counted(comments, "comment")}>
                  <Icon name="comment" />
                  {comments}
                </span>
              )}
              <Stat {...file} />
            </a>
          );
        })}
      </nav>
    </details>
  );
}

export function FileView({ file, index, ...terms }: DiffTerms & { file: FileChange; index: number }): VNode {
  const { path, notes, blocks, added, removed } = file;
  const [isOpen, setOpen] = useState(true);
  // A file that is all new or all gone has only one side to show.
  const isSplit = terms.isSplit && !notes.includes("new") && !notes.includes("deleted");
  return (
    <section id={`file-${index}`} class="file" aria-label={shownPath(path)} tabIndex={-1} data-file>
      <button type="button" class="file-head" aria-expanded={isOpen} data-repeats onClick={() => setOpen(!isOpen)}>
        <Icon name={isOpen ? "down" : "right"} />
        <Path path={path} />
        {notes.map((note) => <span key={note} class="tag">{note}</span>)}
        <Stat added={added} removed={removed} />
      </button>
      {isOpen &&
        blocks.map((block, at) => (
          <BlockView key={at} {...terms} isSplit={isSplit} path={path} block={block} isFirst={index < 3 && at === 0} />
        ))}
    </section>
  );
}
