import { RoostError } from "../../../protocol/errors.ts";
import type { poolOps } from "../../../protocol/ops/pools.ts";
import { holds, statusOf } from "../../board/status.ts";
import { boardTopic, taskTopic } from "../../board/tasks.ts";
import { sessionTopic } from "../../fleet/sessions.ts";
import { withProvenChange } from "../../gate/far_change.ts";
import { recordChangedFiles } from "../../gate/overlaps.ts";
import { noteFiledCommands, renewFiledCommands } from "../../pools/filed_commands.ts";
import { poolEndTopic, poolTopic } from "../../pools/pools.ts";
import { gateTermsOf, launchTermsOf } from "../../pools/schema.ts";
import { resumePool, setPool } from "../../pools/steering.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { poolReport, poolView } from "../views.ts";
import { Wait } from "../wait.ts";
import { environmentIn, launchIn } from "./launch.ts";

export function poolHandlers(subjects: Subjects): HandlersOf<typeof poolOps> {
  const { pools, attempts, tasks, questions, records, workerFaults } = subjects;

  return {
    "pool-start"(args, { actor }) {
      const pool = pools.start(actor, { ...args, launch: { ...launchIn(args), far: args.far } });
      for (const host of args.far?.hosts ?? []) subjects.envoys.renewEnvironment(host, environmentIn(args));
      noteFiledCommands(subjects.store, pool, subjects.projects.termsOf(pool.board));
      return poolReport(subjects, pool);
    },

    pool({ id, waitMs }) {
      const status = poolReport(subjects, pools.load(id));
      return status.pool.endedAt === null ? new Wait({ topics: [poolEndTopic(id)], waitMs, empty: status }) : status;
    },

    pools: ({ ended }) => ({
      pools: [...pools.live(), ...ended ? pools.shelved() : []].map((row) => poolView(subjects, row)),
    }),

    "pool-stop"({ id }, { actor }) {
      pools.stop(actor, pools.load(id));
      return poolView(subjects, pools.load(id));
    },

    "pool-pause"({ id }, { actor }) {
      pools.pauseUntilResumed(actor, pools.load(id), "you paused it");
      return poolView(subjects, pools.load(id));
    },

    "pool-set"({ id, ...changes }, { actor }) {
      setPool(pools, actor, pools.load(id), changes);
      return poolView(subjects, pools.load(id));
    },

    "pool-resume"({ id, env, ...changes }, { actor }) {
      const pool = pools.load(id);
      setPool(pools, actor, pool, changes);
      renewFiledCommands(subjects.store, pool, subjects.projects.termsOf(pool.board));
      resumePool(pools, actor, pool, environmentIn({ env }));
      for (const host of env && launchTermsOf(pool)?.far?.hosts || []) subjects.envoys.renewEnvironment(host, env!);
      return poolView(subjects, pools.load(id));
    },

    "work-next"({ needsShare }, { session }) {
      if (session!.pool === null) throw new RoostError("unsupported", "This session is no pool's worker");
      const pool = pools.load(session!.pool);
      const job = workerFaults.watch(session!, () => attempts.next(session!, pool, needsShare));
      if (job !== undefined) return { job };
      // Workers in a folder may each wait for their own check, so one that finds nothing cannot speak for the rest.
      const queue = records.isUsed && !gateTermsOf(pool)?.worktree ? undefined : poolTopic(pool.id);
      const topics = [boardTopic(pool.board), poolTopic(pool.id)];
      return new Wait({ topics, queue, waitMs: Infinity, empty: { job: null } });
    },

    "work-watch"({ task, attempt, asking: wasAsking, raisedUsd: knownUsd }, { session }) {
      const { id } = session!;
      const running = attempts.of(id);
      if (running?.task !== task || running.attempt !== attempt) {
        return { over: true, revoked: false, asking: false, raisedUsd: 0 };
      }
      const revoked = running.isRevoked === 1;
      const raisedUsd = running.raisedUsd ?? 0;
      const result = { over: false, revoked, asking: questions.oldestOpen(id) !== undefined, raisedUsd };
      if (revoked || result.asking !== wasAsking || raisedUsd !== (knownUsd ?? raisedUsd)) return result;
      return new Wait({ topics: [taskTopic(task), sessionTopic(id)], waitMs: Infinity, empty: result });
    },

    "work-submitted"({ task }, { actor }) {
      const status = statusOf(tasks.loadBrief(task, actor));
      return { submitted: status.stage === "working" && holds(actor, status) && status.submission !== null };
    },

    "work-briefed"({ task, bookmark, heard, isResumed }, { session }) {
      if (attempts.of(session!.id)?.task !== task) return {};
      const onHost = session!.host !== null && { host: session!.host };
      subjects.conversations.began(tasks.loadBrief(task), session!.id, { ...bookmark, ...onHost }, heard, isResumed);
      subjects.mail.briefed(task, heard);
      return {};
    },

    "work-model"({ task, model }, { session }) {
      attempts.setModel(session!, task, model);
      return {};
    },

    "work-files"({ task, files }, { session }) {
      if (attempts.of(session!.id)?.task === task && records.find(task)) {
        recordChangedFiles(records, tasks.loadBrief(task), files);
      }
      return {};
    },

    "work-check": ({ task, succeeded }, { session }) => ({
      submission: attempts.beginHandIn(session!, task, succeeded),
    }),

    "work-settle"({ task, ...end }, { session }) {
      workerFaults.watch(
        session!,
        () => attempts.settle(session!, task, withProvenChange(subjects.home, session!, task, end)),
      );
      return {};
    },
  };
}
