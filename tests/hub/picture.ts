/**
 * `deno run -A --no-check tests/hub/picture.ts` rewrites docs/hub.svg: the built hub's screen, while real pi workers
 * and a real concierge follow a scripted model.
 */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import { Checkout, NO_GIT_CONFIG } from "../support/scratch_repository.ts";
import { CART, NEW_CART } from "../support/shop.ts";
import { until } from "../support/until.ts";
import { World } from "../support/world.ts";
import { DOWN, openHub } from "./open_hub.ts";
import { screenSvg } from "./screen_svg.ts";

const COUPONS = `export interface Coupon {
  percent: number;
  expiresAt: Date;
}

export function discountOf(coupon: Coupon | undefined, cents: number) {
  if (!coupon || coupon.expiresAt < new Date()) return 0;
  return Math.round(cents * coupon.percent / 100);
}
`;

const write = (path, content) => ({ tool: "write", args: { path, content } });
const read = (path) => ({ tool: "read", args: { path } });
const done = (id, result) => ({ tool: "task_done", args: { id, result } });
const ask = (question, ...choices) => ({ tool: "ask", args: { question, choices } });
const PENDING = new Promise(() => {});

/** Each task's title and flags, and what its worker does. One with no steps is finished beforehand or never taken. */
const PLAN = [
  ["Set up the test runner"],
  ["Move prices into the database"],
  ["Add the orders table"],
  ["Log in with an emailed link"],
  ["Apply coupons to the cart", [], [
    write("src/coupons.ts", COUPONS),
    write("src/cart.ts", NEW_CART),
    done(5, "A coupon takes its share off the total until it expires."),
  ]],
  ["Take card payments", ["--priority", 1], [
    read("src/cart.ts"),
    ask("Retry a declined card, or fail at once?", "retry once", "fail"),
  ]],
  ["Search products by name", [], [read("src/cart.ts"), { shell: "git grep -n sku" }, PENDING]],
  ["Reserve stock at checkout", [], [read("src/cart.ts"), write("src/stock.ts", "export {};\n"), PENDING]],
  ["Page the order history", [], [read("src/cart.ts"), PENDING]],
  ["Email a receipt", ["--after", 6]],
  ["Refund an order", ["--after", "6,8"]],
  ["Show the discount on the invoice", ["--after", 5]],
  ["Document the public API", ["--priority", 3, "--label", "docs"]],
];

function script(request) {
  const { system, prompt, results } = request;
  if (!system.includes("You are the concierge")) return PLAN[taskOf(request) - 1][2][results.length];
  const question = Number(/^- question (\d+)/m.exec(prompt)?.[1]);
  if (question && results.length === 0) return { tool: "suggest", args: { question, text: "retry once" } };
  return { text: "Coupons are ready for your review. Payments wait on your answer, and two tasks wait on payments." };
}

/** Sets the scene up, and hands it to `shoot`. */
export async function withScene(shoot) {
  const world = new World();
  try {
    world.cwd = join(world.folder, "shop");
    const repo = new Checkout(world.cwd);
    repo.write({ "src/cart.ts": CART });
    repo.git("init", "-qb", "main");
    repo.git("config", "user.name", "Test");
    repo.git("config", "user.email", "test@example.invalid");
    repo.commit({}, "Start");
    await using _model = useModel(world, script);
    Object.assign(world.env, NO_GIT_CONFIG, { NO_COLOR: "" });
    for (const [title, flags = []] of PLAN) await world.ok("task", "add", title, ...flags);
    for (const id of [1, 2, 3, 4]) await world.ok("task", "done", id);
    await world.ok("work", "-j", 4, "--agent", "pi", "--detach", "--watch");
    await until(
      "the last worker has begun",
      async () => (await world.json("ps")).some(({ task, summary }) => task === 9 && summary),
    );
    await world.ok("concierge", "on");
    await until("the concierge has spoken", async () => (await world.json("concierge", "status")).line);
    await shoot(world);
  } finally {
    await world.close();
  }
}

if (import.meta.main) {
  await withScene(async (world) => {
    const hub = await openHub(world, { columns: 140, rows: 40 });
    await hub.press(DOWN, "+export interface Coupon");
    writeFileSync(new URL("../../docs/hub.svg", import.meta.url), screenSvg(hub.emulator));
  });
}
