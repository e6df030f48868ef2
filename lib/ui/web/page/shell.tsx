import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useReducer, useRef } from "preact/hooks";
import { messageOf } from "../../../protocol/errors.ts";
import { model } from "./model/model.ts";
import { currentRoute, type Route } from "./model/route.ts";
import { Navigation } from "./navigation.tsx";
import { Button, LinkButton } from "./parts/button.tsx";
import { Icon } from "./parts/icon.tsx";
import { Empty, Sentence } from "./parts/pieces.tsx";
import { BoardScreen } from "./screens/board/board_screen.tsx";
import { FleetScreen } from "./screens/fleet/fleet_screen.tsx";
import { SessionScreen } from "./screens/fleet/session_screen.tsx";
import { InboxScreen } from "./screens/inbox/inbox_screen.tsx";
import { PlanScreen } from "./screens/plan/plan_screen.tsx";
import { TaskScreen } from "./screens/task/task_screen.tsx";
import { TimelineScreen } from "./screens/timeline/timeline_screen.tsx";

const ABSENCES = {
  "no daemon":
    "Waiting for the daemon. What you do now takes effect once it is back. If it was shut down, `roost ps` starts it.",
  "no server": "Reconnecting to `roost web`. What you do now takes effect once it is back.",
};

function Screen({ path: [name = "inbox", item, view], params }: Route): VNode {
  const id = /^[1-9]\d{0,14}$/.test(item ?? "") ? Number(item) : undefined;
  if (name === "inbox") return <InboxScreen only={item} />;
  if (name === "board") return <BoardScreen isGraph={item === "graph"} filter={params.get("filter") ?? ""} />;
  if (name === "task" && id) return <TaskScreen key={id} id={id} view={view} params={params} />;
  if (name === "plan" && id) return <PlanScreen key={id} id={id} />;
  if (name === "fleet") return <FleetScreen />;
  if (name === "session" && item) return <SessionScreen key={item} id={item} />;
  if (name === "timeline") return <TimelineScreen params={params} />;
  return (
    <Empty icon="search" title="There is no such screen" text="The address may be mistyped.">
      <LinkButton href="#/">Go to the inbox</LinkButton>
    </Empty>
  );
}

/** A screen that fails says so, since it would otherwise stand still and look as if it were live. */
function GuardedScreen(route: Route): VNode {
  const [error, retry] = useErrorBoundary((error) => reportError(error));
  useLayoutEffect(() => void (error && retry()), [route.path.join("/")]);
  if (!error) return <Screen {...route} />;
  return (
    <Empty icon="notice" title="This screen has failed" text={`${messageOf(error)}. Your drafts are kept.`}>
      <Button run={() => location.reload()}>Reload</Button>
    </Empty>
  );
}

function Toasts(): VNode {
  return (
    <div class="toasts" aria-live="polite">
      {model.toasts.map((toast) => (
        <div key={toast} class={`toast ${toast.isBad ? "failed" : "done"}`} role={toast.isBad ? "alert" : undefined}>
          <Icon name={toast.isBad ? "failed" : "done"} />
          <p class="grows">
            <Sentence text={toast.text} />
          </p>
          {toast.isBad && (
            <Button
              look="quiet"
              icon="close"
              label="Dismiss"
              hotkey="Escape"
              run={() => model.dismiss(toast)}
            />
          )}
        </div>
      ))}
    </div>
  );
}

export function Shell(): VNode {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const main = useRef<HTMLElement>(null);
  const route = currentRoute();
  const { state } = model.link;
  useLayoutEffect(() => void model.watchers.add(redraw), []);
  // A screen reader and the keyboard both begin a new screen at its top.
  useLayoutEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [route.path.join("/")]);

  if (state === "refused") {
    return (
      <main class="alone">
        <Empty
          icon="permission"
          title="This page needs its link"
          text="Open the link that `roost web` has printed, or scan its QR code. Each start of `roost web` makes a new one. Your drafts are kept."
        />
      </main>
    );
  }
  return (
    <>
      {model.live && <Navigation screen={route.path[0] ?? "inbox"} />}
      {model.live && (
        <main ref={main} tabIndex={-1} key={model.board}>
          <GuardedScreen {...route} />
        </main>
      )}
      <div role="status">
        {state !== "up" && (
          <p class="absence">
            <Sentence text={ABSENCES[state]} />
          </p>
        )}
      </div>
      {model.dialog}
      <Toasts />
    </>
  );
}
