/** The board's rules written again, as plainly as possible and with nothing from lib/. */
export class BoardModel {
  tasks = [];
  feed = [];
  nowMs = 0;

  /** Returns "ok" or the refusal's code. */
  apply({ action, ...args }) {
    const task = this.tasks[args.id - 1];
    if ("id" in args && !task) return "not_found";
    return this[action](task, { ...args, who: args.as ? `name:${args.as}` : "user" }) ?? "ok";
  }

  blockedBy(task) {
    return task.after.filter((id) => this.tasks[id - 1].state !== "done");
  }

  isReady(task) {
    return task.state === "open" && this.blockedBy(task).length === 0;
  }

  add(_, { priority, after, labels }) {
    if (after.some((id) => !this.tasks[id - 1])) return "not_found";
    this.tasks.push({ id: this.tasks.length + 1, state: "open", priority, after, labels, holder: null, attempts: 0 });
    this.feed.push(["add", this.tasks.length]);
  }

  claim(task, { who, leaseMs }) {
    if (task.holder === who && who !== "user") {
      task.leaseMs = leaseMs ?? task.leaseMs;
    } else {
      if (task.state !== "open") return "conflict";
      if (!this.isReady(task)) return "blocked";
      this.#move(task, "claim", "claimed");
      Object.assign(task, { holder: who, attempts: task.attempts + 1, leaseMs });
    }
    task.leaseUntil = this.nowMs + (task.leaseMs ?? Infinity);
  }

  next(_, args) {
    const [best] = this.tasks.filter((task) => this.isReady(task) && (!args.label || task.labels.includes(args.label)))
      .sort((a, b) => a.priority - b.priority || a.id - b.id);
    if (best) this.claim(best, args);
  }

  done(task, { who, force, next }) {
    const isForced = who === "user" && force && ["open", "claimed"].includes(task.state);
    if (who === "user" && task.state === "open" && !isForced && !this.isReady(task)) return "blocked";
    if (!isForced && task.holder !== who && !(who === "user" && this.isReady(task))) return "conflict";
    this.#move(task, "done", "done");
    if (next) this.next(undefined, { who });
  }

  fail(task, { who }) {
    return task.holder === who ? this.#move(task, "fail", "failed") : "conflict";
  }

  release(task, { who }) {
    return task.holder && [task.holder, "user"].includes(who) ? this.#move(task, "release", "open") : "conflict";
  }

  drop(task) {
    return ["done", "dropped"].includes(task.state) ? "conflict" : this.#move(task, "drop", "dropped");
  }

  reopen(task) {
    return ["open", "claimed"].includes(task.state) ? "conflict" : this.#move(task, "reopen", "open");
  }

  edit(task, { priority, after, labels }) {
    const reaches = (id) => id === task.id || this.tasks[id - 1].after.some(reaches);
    if (after.some((id) => !this.tasks[id - 1])) return "not_found";
    if (after.some(reaches)) return "bad_request";
    Object.assign(task, { priority, after, labels });
    this.feed.push(["edit", task.id]);
  }

  pass(ms) {
    this.nowMs += ms;
    const lapsed = this.tasks.filter((task) => task.holder && task.leaseUntil <= this.nowMs);
    for (const task of lapsed.sort((a, b) => a.leaseUntil - b.leaseUntil)) this.#move(task, "release", "open");
  }

  /** As the daemon should show the tasks. */
  view() {
    return this.tasks.map((task) => {
      const { id, state, priority, after, labels, holder, attempts } = task;
      const blockedBy = this.blockedBy(task);
      return { id, state, priority, after, blockedBy, labels, holder: holder && holder.replace("name:", ""), attempts };
    });
  }

  #move(task, why, state) {
    Object.assign(task, { state, holder: null });
    this.feed.push([why, task.id]);
  }
}
