import type { VNode } from "preact";
import { repositoryName } from "../../../protocol/text.ts";
import { totalOf } from "../../text/facts.ts";
import { dollars } from "../../text/text.ts";
import { canNotify, isNotifying, toggleNotifying } from "./model/attention.ts";
import { useQuery } from "./model/hooks.ts";
import { link, model } from "./model/model.ts";
import { currentRoute, go, to } from "./model/route.ts";
import { Button } from "./parts/button.tsx";
import { Dialog } from "./parts/dialog.tsx";
import { Icon } from "./parts/icon.tsx";
import { grouped, Progress } from "./parts/pieces.tsx";

const PLACES = [
  { name: "inbox", text: "Inbox", screens: ["inbox"] },
  { name: "board", text: "Board", screens: ["board", "task", "plan"] },
  { name: "fleet", text: "Fleet", screens: ["fleet", "session"] },
  { name: "timeline", text: "Timeline", screens: ["timeline"] },
] as const;

const KEYS: [keys: string, effect: string][] = [
  ["I B F T", "Inbox, board, fleet and timeline"],
  ["j k", "The next or the previous item, or line of a diff"],
  ["Enter", "Open it, or comment on the line"],
  ["1 … 9", "Give that answer to a question"],
  ["r", "Write an answer, a message or a note"],
  ["o d l", "A task's overview, changes and log"],
  ["n p", "The next or the previous file"],
  ["s", "The diff side by side, or the suggested answer"],
  ["b m", "Send back, or merge"],
  ["e y x", "Edit, approve, or drop or dismiss"],
  ["a g w", "Add a task, plan a goal, or start workers"],
  ["/", "Filter the board"],
  ["Ctrl+Enter", "Submit the form or the comment"],
  ["Esc", "Leave the field, or close the dialog"],
];

function showKeys(): void {
  model.show(
    <Dialog title="Keys">
      <dl class="keys">
        {KEYS.map(([keys, effect]) => (
          <div key={keys}>
            <dt>{keys.split(" ").map((key) => key === "…" ? key : <kbd key={key}>{key}</kbd>)}</dt>
            <dd>{effect}</dd>
          </div>
        ))}
      </dl>
    </Dialog>,
  );
}

function RepositoryChoice(): VNode {
  const { value } = useQuery(() => link.call("boards", {}), ({ why }) => why === "add");
  const boards = [...new Set([model.ownBoard!, model.board, ...value?.boards.map(({ board }) => board) ?? []])];
  const nameOf = (board: string): string => {
    const isAmbiguous = boards.some((other) => other !== board && repositoryName(other) === repositoryName(board));
    return isAmbiguous ? board : repositoryName(board) || "No repository";
  };
  if (boards.length === 1) return <p class="repository" title={model.board}>{nameOf(model.board)}</p>;
  const choose = (board: string): void => {
    const { path } = currentRoute();
    const screen = path[0] === "board" || path[0] === "fleet" ? path.join("/") : "board";
    go(to(screen, { repo: board === model.ownBoard ? undefined : board }));
  };
  return (
    <select
      class="repository"
      aria-label="Repository"
      value={model.board}
      onChange={({ currentTarget }) => choose(currentTarget.value)}
    >
      {boards.map((board) => <option key={board} value={board}>{nameOf(board)}</option>)}
    </select>
  );
}

/** A column on a wide screen. On a phone it is a bar above, with the places in a bar below. */
export function Navigation({ screen }: { screen: string }): VNode {
  const { tasks, sessions, inbox, spendTodayUsd } = model.live.overview;
  const counts: Record<string, number> = { inbox: model.inbox?.total ?? inbox, fleet: sessions.working };
  return (
    <header class="navigation">
      <div class="brand">
        <img src="/icon.svg" alt="roost" width={28} height={28} />
        <RepositoryChoice />
      </div>
      <nav class="places" aria-label="Screens">
        {PLACES.map(({ name, text, screens }) => (
          <a
            key={name}
            href={to(name)}
            aria-current={screens.some((own) => own === screen) && "page"}
            aria-keyshortcuts={`Shift+${text[0]}`}
          >
            <Icon name={name} />
            <span>{text}</span>
            {counts[name]! > 0 && (
              <b class={`count count-${name}`}>
                {grouped(counts[name]!)}
                <span class="spoken">{name === "inbox" ? " waiting" : " working"}</span>
              </b>
            )}
          </a>
        ))}
      </nav>
      <div class="standing">
        <Progress counts={tasks} />
        <p>
          <span>{grouped(tasks.done)} of {grouped(totalOf(tasks))} done</span>
          <span>{dollars(spendTodayUsd)} today</span>
        </p>
      </div>
      <div class="tools">
        {canNotify && (
          <Button look="quiet" icon="bell" label="Notifications" isPressed={isNotifying()} run={toggleNotifying} />
        )}
        <Button look="quiet" icon="keys" label="Keys" hotkey="?" run={showKeys} />
      </div>
    </header>
  );
}
