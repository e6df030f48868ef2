/**
 * `deno run -A --no-check tests/web/pictures.ts [FOLDER]` rewrites docs/web.png. With a folder it also puts a picture of
 * every screen there: wide and at a phone's width, light and dark.
 */
import { fileURLToPath } from "node:url";
import { World } from "../support/world.ts";
import { DESK, openPage, PHONE, startWeb } from "./open_page.ts";
import { setScene } from "./scene.ts";

async function comment(page) {
  await page.getByRole("region", { name: "src/cart.ts" }).getByRole("button", { name: "Comment on added line 15" })
    .click();
  await page.getByLabel("Your comment").fill(
    "A coupon of more than 100% makes this negative. Clamp it at zero, and test that.",
  );
  await page.button("Done").click();
  await page.evaluate(() => (document.activeElement.blur(), scrollTo(0, 0)));
}

/** Each screen's address, a text that shows it has loaded, and what to do there. */
const SCREENS = {
  inbox: ["inbox", "Allow once"],
  review: ["task/3/changes", "discountOf", comment],
  writing: ["task/3/changes", "discountOf", (page) => page.button("Comment on added line 1").first().click()],
  merge: ["task/3/changes", "discountOf", (page) => page.getByRole("button", { name: /^Merge/ }).click()],
  split: ["task/3/changes", "discountOf", (page) => page.keyboard.press("s")],
  task: ["task/3", "History"],
  log: ["task/3/log", "14 tests pass"],
  board: ["board", "Refund an order"],
  graph: ["board/graph", "Refund an order"],
  add: ["board", "Refund an order", (page) => page.button("Add a task").click()],
  plan: ["plan/1", "Store wish lists"],
  fleet: ["fleet", "Merge queue"],
  pool: ["fleet", "Merge queue", (page) => page.button("Start workers").click().then(() => page.shows("Verify"))],
  session: [
    "fleet",
    "Merge queue",
    (page) => page.link("Search the catalogue").click().then(() => page.shows("grep -rn sku")),
  ],
  asking: [
    "fleet",
    "Merge queue",
    (page) => page.link("Send a receipt").click().then(() => page.shows("For each line")),
  ],
  empty: ["board?repo=", "No tasks yet"],
  keys: ["inbox", "Allow once", (page) => page.keyboard.press("?")],
  failure: ["inbox", "Allow once", (page) => page.button("Try again").focus()],
  timeline: ["timeline", "For each merged task"],
};

/** Opens a screen, and waits until what it loads late has come too. */
async function show(page, name) {
  const [path, text, act] = SCREENS[name];
  await page.visit(path);
  await page.reload({ waitUntil: "networkidle" });
  await page.shows(text);
  await act?.(page);
  await page.mouse.move(0, 0);
}

export async function takePictures(world, url, folder, names = Object.keys(SCREENS)) {
  for (const [size, device] of Object.entries({ wide: DESK, phone: PHONE })) {
    await using page = await openPage(world, url, device);
    for (const name of names) {
      await show(page, name);
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: `${folder}/${name}-${size}-${colorScheme}.png`, animations: "disabled" });
      }
    }
  }
}

/** A review on a wide screen, beside the inbox on a phone. */
export async function takeReadmePicture(world, url) {
  const shot = async (name, device) => {
    await using page = await openPage(world, url, { ...device, deviceScaleFactor: 1.5 });
    await show(page, name);
    return `data:image/png;base64,${(await page.screenshot({ animations: "disabled" })).toString("base64")}`;
  };
  const wide = await shot("review", { viewport: { width: 1280, height: 800 } });
  const phone = await shot("inbox", { ...PHONE, viewport: { width: 390, height: 800 }, colorScheme: "dark" });
  await using sheet = await openPage(world, "about:blank", {
    viewport: { width: 1700, height: 804 },
    deviceScaleFactor: 1.5,
  });
  const image = (source, radius) =>
    `<img src="${source}" height=800 style="border:2px solid #cfc9be;border-radius:${radius}px">`;
  await sheet.setContent(
    `<body style="margin:0;display:flex;justify-content:space-between">${image(wide, 14)}${image(phone, 28)}`,
  );
  await sheet.screenshot({ path: fileURLToPath(new URL("../../docs/web.png", import.meta.url)), omitBackground: true });
}

if (import.meta.main) {
  const world = new World();
  try {
    await using _model = await setScene(world);
    const { url } = await startWeb(world);
    await takeReadmePicture(world, url);
    if (Deno.args[0]) await takePictures(world, url, Deno.args[0]);
  } finally {
    await world.close();
  }
}
