/** What the stand-in for GitHub knows, and what people can do there. `root` answers the schema's queries. */

export const REPOSITORY_URL = "http://github.localhost/team/app";
const PAGE_MAX = 100;

function refuse(type, message) {
  throw Object.assign(new Error(message), { type });
}

/** A list as GitHub pages it. */
export function connection(items) {
  return ({ first, last, after }) => {
    const page = (pick) => () => {
      const size = first ?? last;
      if (!size || size > PAGE_MAX) throw new Error(`first or last must be from 1 to ${PAGE_MAX}`);
      const start = last ? Math.max(0, items.length - last) : Number(after ?? 0);
      return pick(items.slice(start, start + size), start + size);
    };
    return {
      totalCount: items.length,
      nodes: page((nodes) => nodes),
      pageInfo: page((_, end) => ({ hasNextPage: end < items.length, endCursor: String(end) })),
    };
  };
}

export class Hub {
  token = "ghp_secretsecretsecretsecret";
  permissions = { me: "ADMIN", mate: "WRITE", reader: "READ" };
  pulls = [];
  issues = [];
  /** The name of each operation that was asked for. */
  requests = [];
  faults = [];
  logs = new Map();
  /** Whether a merge needs an approving review. */
  needsApproval = false;
  hasMergeQueue = false;
  /** GitHub works out anew whether each pull request can be merged, as it does after every move of the base. */
  isPondering = false;
  /** Called with an operation's name and variables before it is carried out, and after. Either may give another response. */
  before = (_name, _variables) => undefined;
  after = (_name) => undefined;
  #ids = 0;

  constructor(remote) {
    Object.assign(this, remote);
  }

  headOf({ headRefName }) {
    return this.origin.git("rev-parse", `refs/heads/${headRefName}`);
  }

  /** Has the teammate do something on the latest commit of a pull request's branch, and push that with force. */
  pushTo(pull, act) {
    const { teammate } = this;
    teammate.git("fetch", "-q");
    teammate.git("switch", "-q", "--detach", `origin/${pull.headRefName}`);
    act(teammate);
    this.origin.git("fetch", "-q", teammate.cwd, `+HEAD:refs/heads/${pull.headRefName}`);
    teammate.git("switch", "-q", "main");
    return this.headOf(pull);
  }

  /** Deleting its branch closes an open pull request. */
  deleteBranch(pull) {
    Object.assign(pull, {
      lastHead: pull.lastHead ?? this.headOf(pull),
      ...pull.state === "OPEN" && { state: "CLOSED" },
    });
    this.origin.git("branch", "-qD", pull.headRefName);
  }

  renameBranch(from, to) {
    this.origin.git("branch", "-m", from, to);
    for (const pull of this.pulls) if (pull.state === "OPEN" && pull.baseRefName === from) pull.baseRefName = to;
  }

  fileOf(pull, path) {
    return this.origin.git("show", `${this.headOf(pull)}:${path}`);
  }

  /** Opens an issue. Its numbers start high, so that they are no pull request's. */
  open(login, title, { labels = ["agent"], blockedBy = [], body = "" } = {}) {
    const number = 101 + this.issues.length;
    const url = `${REPOSITORY_URL}/issues/${number}`;
    this.issues.push({ ...this.#said(login, body), number, url, title, labels, blockedBy, state: "OPEN" });
    return this.edit(this.issues.at(-1), {});
  }

  edit(issue, changes) {
    return Object.assign(issue, changes, { updatedAt: new Date().toISOString() });
  }

  close(issue, stateReason = "COMPLETED") {
    this.edit(issue, { state: "CLOSED", stateReason });
  }

  reopen(issue) {
    const reopening = { __typename: "ReopenedEvent", createdAt: new Date().toISOString() };
    this.edit(issue, { state: "OPEN", stateReason: "REOPENED", reopenings: [reopening] });
  }

  #closes(pull, { number }) {
    return new RegExp(`\\bCloses team/app#${number}\\b`).test(pull.body);
  }

  #issueView(issue) {
    return {
      ...issue,
      viewerDidAuthor: issue.author.login === "me",
      labels: connection(issue.labels.map((name) => ({ name }))),
      blockedBy: connection(issue.blockedBy),
      timelineItems: connection(issue.reopenings ?? []),
      closedByPullRequestsReferences: (page) =>
        connection(this.pulls.filter((pull) => this.#closes(pull, issue)))(page),
    };
  }

  #said(login, body, fields) {
    const author = { __typename: login.endsWith("[bot]") ? "Bot" : "User", login: login.replace("[bot]", "") };
    return {
      id: `C_${++this.#ids}`,
      author,
      body,
      publishedAt: new Date().toISOString(),
      isMinimized: false,
      ...fields,
    };
  }

  comment(pull, login, body) {
    pull.comments.push(this.#said(login, body));
  }

  review(pull, login, state, body = "") {
    pull.reviews.push(this.#said(login, body, { state }));
  }

  commentOnLine(pull, login, path, line, body, { isResolved = false, state = "SUBMITTED", startLine } = {}) {
    this.review(pull, login, state === "PENDING" ? state : "COMMENTED");
    pull.threads.push({
      isResolved,
      path,
      line,
      startLine,
      comments: connection([this.#said(login, body, { state })]),
    });
  }

  /**
   * Sets a check of the pull request's latest commit. A null `conclusion` means that it is running. The checks of an
   * earlier `run` of the workflow stay listed.
   */
  check(pull, name, conclusion, log = "", run = 1) {
    const databaseId = ++this.#ids;
    this.logs.set(databaseId, log);
    const workflowRun = { event: "pull_request", workflow: { id: "W_1" } };
    const checkSuite = { id: `CS_${run}`, app: { slug: "github-actions" }, workflowRun };
    const names = { __typename: "CheckRun", id: `CR_${databaseId}`, databaseId, name };
    const others = pull.checks.filter((other) => other.name !== name || other.checkSuite.id !== checkSuite.id);
    pull.checks = [...others, { ...names, conclusion, head: this.headOf(pull), checkSuite }];
  }

  /** The tree of its merge, unless it conflicts. */
  #mergedTree(pull) {
    try {
      return this.origin.git("merge-tree", "--write-tree", pull.baseRefName, this.headOf(pull));
    } catch {
      return undefined;
    }
  }

  merge(pull, message = pull.title, method = "SQUASH") {
    const [base, head] = [`refs/heads/${pull.baseRefName}`, this.headOf(pull)];
    const identity = ["-c", "user.name=GitHub", "-c", "user.email=github@example.invalid"];
    const parents = ["-p", base, ...method === "MERGE" ? ["-p", head] : []];
    const rebase = (teammate) => teammate.git("rebase", "-q", "--force-rebase", `origin/${pull.baseRefName}`);
    const oid = method === "REBASE"
      ? this.pushTo(pull, rebase)
      : this.origin.git(...identity, "commit-tree", ...parents, "-m", message, this.#mergedTree(pull));
    this.origin.git("update-ref", base, oid);
    Object.assign(pull, { state: "MERGED", mergeCommit: { oid }, lastHead: head });
    for (const issue of this.issues) if (this.#closes(pull, issue)) this.close(issue);
  }

  #viewOf(pull) {
    const oid = pull.lastHead ?? this.headOf(pull);
    const checks = pull.checks.filter(({ head }) => head === oid);
    const has = (wanted) => checks.some(({ conclusion }) => conclusion === wanted);
    const state = has("FAILURE") || has("CANCELLED") ? "FAILURE" : has(null) ? "PENDING" : "SUCCESS";
    const decided = pull.reviews.findLast(({ state }) => state === "APPROVED" || state === "CHANGES_REQUESTED")?.state;
    const reviewDecision = decided ?? (this.needsApproval ? "REVIEW_REQUIRED" : null);
    const conflicts = pull.state === "OPEN" && !this.#mergedTree(pull);
    const isBlocked = this.needsApproval && decided !== "APPROVED";
    const statusCheckRollup = checks.length > 0 ? { state, contexts: connection(checks) } : null;
    return {
      ...pull,
      headRefOid: oid,
      reviewDecision,
      mergeable: conflicts ? "CONFLICTING" : "MERGEABLE",
      mergeStateStatus: conflicts ? "DIRTY" : isBlocked ? "BLOCKED" : state === "SUCCESS" ? "CLEAN" : "UNSTABLE",
      ...this.isPondering && { mergeable: "UNKNOWN", mergeStateStatus: "UNKNOWN" },
      isMergeQueueEnabled: this.hasMergeQueue,
      comments: connection(pull.comments),
      reviews: connection(pull.reviews),
      reviewThreads: connection(pull.threads),
      commits: connection([{ commit: { oid, statusCheckRollup } }]),
    };
  }

  get repository() {
    return {
      id: "R_1",
      url: REPOSITORY_URL,
      viewerPermission: this.permissions.me,
      squashMergeAllowed: true,
      mergeCommitAllowed: true,
      collaborators: ({ login }) => ({
        edges: this.permissions[login] ? [{ permission: this.permissions[login], node: { login } }] : [],
      }),
      label: (asked) => {
        const name = this.issues.flatMap(({ labels }) => labels).find((it) =>
          it.toLowerCase() === asked.name.toLowerCase()
        );
        return name && { name };
      },
      issue: ({ number }) => this.#issueView(this.issues[number - 101] ?? refuse("NOT_FOUND", "No such issue")),
      issues: ({ states, labels, ...page }) => {
        const hasLabel = (issue) => !labels || labels.some((label) => issue.labels.includes(label));
        const found = this.issues.filter((issue) => states.includes(issue.state) && hasLabel(issue));
        return connection(found.map((issue) => this.#issueView(issue)))(page);
      },
      pullRequest: ({ number }) => this.#viewOf(this.pulls[number - 1] ?? refuse("NOT_FOUND", "No such pull request")),
      pullRequests: ({ headRefName, ...page }) =>
        connection(this.pulls.filter((pull) => pull.headRefName === headRefName))(page),
    };
  }

  get root() {
    return {
      repository: ({ owner, name }) =>
        `${owner}/${name}` === "team/app" ? this.repository : refuse("NOT_FOUND", "Could not resolve to a Repository"),
      createPullRequest: ({ input }) => {
        this.headOf(input);
        const number = this.pulls.length + 1;
        const fixed = { isDraft: false, isCrossRepository: false, isInMergeQueue: false };
        const names = { id: `PR_${number}`, number, url: `${REPOSITORY_URL}/pull/${number}` };
        const lists = { comments: [], reviews: [], threads: [], checks: [] };
        this.pulls.push({ ...input, ...fixed, ...names, ...lists, state: "OPEN", updatedAt: new Date().toISOString() });
        return { pullRequest: this.pulls.at(-1) };
      },
      enqueuePullRequest: ({ input }) => {
        this.pulls.find(({ id }) => id === input.pullRequestId).isInMergeQueue = true;
        return {};
      },
      mergePullRequest: ({ input: { pullRequestId, expectedHeadOid, commitHeadline, commitBody } }) => {
        const pull = this.pulls.find(({ id }) => id === pullRequestId);
        if (expectedHeadOid !== this.headOf(pull)) refuse("UNPROCESSABLE", "Head branch was modified");
        if (pull.state !== "OPEN" || !this.#mergedTree(pull)) refuse("UNPROCESSABLE", "Pull Request is not mergeable");
        this.merge(pull, `${commitHeadline}\n\n${commitBody}`);
        return { pullRequest: this.#viewOf(pull) };
      },
    };
  }
}
