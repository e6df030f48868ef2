import { currentEnvironment } from "../../../platform/environment.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { hostOps } from "../../../protocol/ops/hosts.ts";
import { excerpt } from "../../../protocol/text.ts";
import { ROOST } from "../../feed/actor.ts";
import { hostTopic } from "../../fleet/envoys.ts";
import { dossierOf, gateOf, pullOf } from "../../gate/work_row.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { Wait } from "../wait.ts";

const REASON_MAX = 1000;

export function hostHandlers(subjects: Subjects): HandlersOf<typeof hostOps> {
  const { store, envoys, sessions, runs, attempts, records, tasks, clerks, pools } = subjects;

  return {
    "host-caller"({ host }, { connection }) {
      connection.identity.comeFrom(host);
      return {};
    },

    "host-agenda"({ seen, waitMs }, { session }) {
      const agenda = envoys.agendaOf(envoys.hostOf(session!));
      return agenda.version === seen ? new Wait({ topics: [hostTopic(agenda.host)], waitMs, empty: agenda }) : agenda;
    },

    "host-attempt"(run, { session }) {
      const running = envoys.workerOf(session!, run) && attempts.of(run.session);
      if (!running) return { attempt: null };
      const { task, attempt } = running;
      const row = records.find(task);
      const dossier = row && gateOf(row).landing ? dossierOf(row, tasks.loadBrief(task)) : null;
      const origin = dossier?.origin ? records.origins.findWithEnvironment(dossier.origin, row!.board) : null;
      const [landing, pull] = [dossier?.gate.landing, row && pullOf(row)];
      const pullBranch = landing?.kind === "pull" && pull
        ? `remotes/${landing.upstream.remote}/${pull.branch}`
        : undefined;
      return { attempt: { task, attempt, dossier, origin, pullBranch } };
    },

    "host-trouble"({ text: trouble, ...run }, { session }) {
      const worker = envoys.workerOf(session!, run);
      if (!worker || worker.trouble === trouble) return {};
      sessions.save(worker, { trouble }, trouble ? "away" : "back", ROOST.name, trouble ?? `on ${worker.host}`);
      envoys.wake(worker.host!);
      return {};
    },

    "host-ended"({ state, reason, unstartable, ifIdle, ...run }, { session }) {
      const worker = envoys.workerOf(session!, run);
      if (!worker || (ifIdle && attempts.of(worker.id))) return {};
      // An envoy that has got this far is not failing, so its next restart need not wait long.
      if (session!.restarts > 0) store.update("sessions", session!, { restarts: 0 });
      runs.endRun(worker, { state, exitCode: null, reason: reason && excerpt(reason, REASON_MAX), unstartable });
      return {};
    },

    "gate-envoy"({ task, host }, { session }) {
      const [board, row] = [clerks.boardOf(session!), records.find(task)];
      if (row?.board !== board || !gateOf(row).far?.hosts.includes(host)) {
        throw new RoostError("conflict", `Task ${task} is not to be checked on ${host}`);
      }
      const origin = row.origin === null ? null : records.origins.findWithEnvironment(row.origin, board);
      const { id } = envoys.require(host, origin?.env ?? currentEnvironment());
      return { envoy: id, isPoolLive: pools.find(row.pool)?.endedAt === null };
    },
  };
}
