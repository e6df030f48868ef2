/** A morning's work on a shop, by real pi workers, a reviewer and a planner that follow a scripted model. */
import { join } from "node:path";
import { delay } from "../../lib/platform/delay.ts";
import { joinPeer } from "../support/fleet.ts";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import { Checkout, NO_GIT_CONFIG } from "../support/scratch_repository.ts";
import { CART, NEW_CART } from "../support/shop.ts";
import { until } from "../support/until.ts";

const COUPONS = `export interface Coupon {
  code: string;
  percent: number;
  expiresAt: Date;
}

/** A coupon that has expired takes nothing off. */
export function discountOf(coupon: Coupon | undefined, cents: number): number {
  if (!coupon || coupon.expiresAt < new Date()) return 0;
  return Math.round(cents * coupon.percent / 100);
}
`;

const write = (path, content) => ({ tool: "write", args: { path, content } });
const done = (id, result) => ({ tool: "task_done", args: { id, result } });
const PENDING = new Promise(() => {});

/** Each task's title and flags, and what its worker does. */
const PLAN = [
  [["Design the cart's schema", "--label", "db"], [
    write("schema.sql", "CREATE TABLE carts (id INTEGER);\n"),
    done(1, "Added the table `carts`"),
  ]],
  [["Keep prices in cents"], [
    write("src/prices.ts", "export const priceOf = () => 100;\n"),
    done(2, "Prices are whole cents"),
  ]],
  [[
    "Apply coupons at checkout",
    "--label",
    "api",
    "--detail",
    "A cart takes **one** coupon. Keep `total()` working for callers that have none.",
    "--accept",
    "An expired coupon takes nothing off",
    "--accept",
    "The total is never below zero",
  ], [
    write("src/coupons.ts", COUPONS),
    write("src/cart.ts", NEW_CART),
    done(3, "`total()` now takes an optional coupon. Discounts are rounded to whole cents."),
  ]],
  [["Send a receipt by email", "--label", "mail"], [{ shell: "ls src && cat src/cart.ts" }, {
    tool: "ask",
    args: {
      question: "Should a receipt show the tax for each line, or only in the total?",
      choices: ["For each line", "Only in the total"],
    },
  }]],
  [["Import the old orders", "--label", "db"], [{
    tool: "task_fail",
    args: { id: 5, reason: "orders.csv is not in the repository, and no task makes it" },
  }]],
  [["Search the catalogue", "--label", "api"], [
    { shell: "git log --oneline" },
    { shell: "grep -rn sku src" },
    write("src/search.ts", "export {};\n"),
    PENDING,
  ]],
  [["Show the discount in the cart", "--after", "3", "--label", "ui"]],
  [["Refund an order", "--after", "1,3,4", "--priority", "1"]],
  [["Suggest products as you type", "--after", "2,6", "--label", "ui"]],
  [["Release the new checkout", "--after", "7,8,9"]],
];

const planned = (key, title, detail, criterion, ...after) => ({
  key,
  title,
  detail,
  accept: [criterion],
  after,
  touches: [`src/${key}.ts`],
});
const PROPOSAL = {
  summary:
    "A wish list is a second kind of cart, so it reuses `Line` and the cart's table. Sharing is by an unguessable link.",
  tasks: [
    planned(
      "wishes",
      "Store wish lists",
      "Add a `kind` to carts, and keep one list for each customer.",
      "A list survives signing out",
    ),
    planned(
      "heart",
      "Add a heart to each product",
      "It toggles the product in the list.",
      "It works by keyboard",
      "wishes",
    ),
    planned("share", "Share a list by link", "The link is read-only.", "A stranger cannot change the list", "wishes"),
  ],
};
const VERDICT = {
  approve: true,
  reason: "Expiry is handled, and old callers are unchanged.",
  comments: [],
};

async function script(request) {
  const { tools, results } = request;
  // The timeline needs attempts that take some time.
  await delay(400);
  if (tools.includes("plan_propose")) return [{ tool: "plan_propose", args: PROPOSAL }][results.length];
  if (tools.includes("review_verdict")) return [{ tool: "review_verdict", args: VERDICT }][results.length];
  return PLAN[taskOf(request) - 1]?.[1]?.[results.length];
}

/** Sets the scene in `world`, and returns the model, which must be kept until the end. */
export async function setScene(world) {
  const model = useModel(world, script);
  Object.assign(world.env, NO_GIT_CONFIG);
  const repo = new Checkout(world.cwd = join(world.folder, "shop"));
  repo.write({ "src/cart.ts": CART, "test.sh": "echo 14 tests pass\n" });
  repo.git("init", "-qb", "main");
  repo.git("config", "user.name", "Test");
  repo.git("config", "user.email", "test@example.invalid");
  repo.commit({}, "Start");
  for (const [words] of PLAN) await world.ok("task", "add", ...words);
  world.start(
    "work",
    "-j",
    3,
    "--watch",
    "--agent",
    "pi",
    "--verify",
    "sh test.sh",
    "--review-agent",
    "pi",
    "--budget",
    20,
    "--no-sandbox",
  );
  const isIn = (id, state) =>
    until(`task ${id} is ${state}`, async () => (await world.json("task", "show", id)).state === state, 180_000);
  for (const id of [1, 2, 3]) await isIn(id, "review");
  await world.ok("task", "merge", 1, 2);
  await isIn(5, "failed");
  const wire = await world.wire();
  const { plan } = await wire.call("plan-start", {
    goal: "Let customers keep a wish list",
    agent: { name: "pi" },
    cwd: world.cwd,
    env: world.env,
  });
  await until(
    "the plan is proposed",
    async () => (await wire.call("plan", { plan: plan.id })).plan.state === "proposed",
  );
  const peer = await joinPeer(world, "upgrade", { cwd: world.cwd });
  await peer.wire.call("report", { session: peer.id, token: peer.token });
  const question = 'Allow Edit package.json?\npackage.json\n-   "stripe": "^14.2.0",\n+   "stripe": "^17.0.1",';
  await peer.wire.call("ask", { kind: "permission", question, choices: ["yes", "no"], waitMs: 0 });
  return model;
}
