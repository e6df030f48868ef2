import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import WebSocket from "ws";
import { LINE_MAX_REQUEST } from "../../lib/protocol/limits.ts";
import { PAGES_MAX, STRANGERS_MAX } from "../../lib/ui/web/web_server.ts";
import { runScript, untilLogged } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";
import { needingChromium, openPage, startWeb } from "./open_page.ts";

/** The head of the answer to a request that is written by hand, since `fetch` would not send another Host. */
async function headOf(web, line, headers = {}) {
  const socket = connect(web.port, "127.0.0.1");
  const fields = Object.entries({ Host: web.host, ...headers }).filter(([, value]) => value !== undefined);
  socket.write(`${line} HTTP/1.1\r\n${fields.map(([name, value]) => `${name}: ${value}\r\n`).join("")}\r\n`);
  const [chunk] = await once(socket, "data");
  socket.destroy();
  return String(chunk).split("\r\n\r\n")[0];
}

const statusOf = async (...request) => Number((await headOf(...request)).split(" ")[1]);

const upgradeStatus = (web, secret, headers) =>
  statusOf(web, "GET /api/socket", {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Origin": web.origin,
    "Sec-WebSocket-Version": 13,
    "Sec-WebSocket-Key": btoa("sixteen letters!"),
    "Sec-WebSocket-Protocol": secret ? `roost, ${secret}` : "roost",
    ...headers,
  });

async function openSocket({ host, origin, token }) {
  const socket = new WebSocket(`ws://${host}/api/socket`, ["roost", token], { origin });
  const heard = [];
  socket.on("message", (data) => heard.push(JSON.parse(data))).on("error", () => {});
  await once(socket, "open");
  const call = (name, args) => {
    const id = Math.random();
    socket.send(JSON.stringify({ id, name, args, key: String(id) }));
    return until(`${name} is answered`, () => heard.find((message) => message.id === id));
  };
  return Object.assign(socket, { call });
}

coreTest("only the token, from the page's own origin and by a known name, gets in", async (world) => {
  const web = await startWeb(world, "--origin", "https://desk.example.net");
  const { token } = web;
  const head = await headOf(web, "GET /");
  assert.match(head, /^HTTP\/1.1 200[^]*default-src 'none'; script-src 'self';[^]*frame-ancestors 'none'/);
  assert.match(head, /Referrer-Policy: no-referrer/i);
  assert.doesNotMatch(head, /unsafe-|Access-Control/i);

  const bearer = { Authorization: `Bearer ${token}` };
  for (
    const [status, line, headers] of [
      [200, "GET /api/check", bearer],
      [401, "GET /api/check"],
      [401, `GET /api/check?token=${token}`],
      [404, "GET /assets/../../deno.json", bearer],
      [403, "GET /", { Host: `rebound.example:${web.port}` }],
      [200, "GET /", { Host: "localhost:9000" }],
      [200, "GET /", { Host: "desk.example.net" }],
      [403, "GET /api/check", { ...bearer, Origin: "http://127.0.0.1:1" }],
      [413, "POST /", { "Content-Length": 1e9 }],
    ]
  ) assert.equal(await statusOf(web, line, headers), status, `${line} ${JSON.stringify(headers)}`);
  for (
    const [status, secret, headers] of [
      [101, token],
      [101, token, { Host: "desk.example.net", Origin: "https://desk.example.net" }],
      [401, undefined],
      [401, token.slice(1)],
      [403, token, { Origin: "http://127.0.0.1:1" }],
      [403, token, { Origin: "null" }],
      [403, token, { Origin: undefined }],
      [403, token, { Host: "rebound.example", Origin: "http://rebound.example" }],
    ]
  ) assert.equal(await upgradeStatus(web, secret, headers), status, JSON.stringify(headers));

  const socket = await openSocket(web);
  assert.equal((await socket.call("task.add", { title: "From the page" })).result.task.id, 1);
  for (const name of ["backup", "constructor"]) assert.equal((await socket.call(name, {})).code, "unsupported");
  socket.send("x".repeat(LINE_MAX_REQUEST + 1));
  await until("the socket is closed", () => socket.readyState === WebSocket.CLOSED);
  assert.equal(await statusOf(web, "GET /"), 200);
});

worldTest("connections are bounded, and idle strangers cannot shut the user out", async (world) => {
  const web = await startWeb(world);
  const first = await openSocket(web);
  const strangers = [];
  while (strangers.length < STRANGERS_MAX + 10) {
    strangers.push(connect(web.port, "127.0.0.1").on("error", () => {}).resume());
    strangers.at(-1).write("GET");
    await once(strangers.at(-1), "connect");
  }
  const left = () => strangers.filter(({ destroyed }) => !destroyed).length;
  await until("strangers are dropped", () => left() <= STRANGERS_MAX);
  assert.notEqual(left(), 0);
  const pages = [first];
  while (pages.length < PAGES_MAX) pages.push(await openSocket(web));
  assert.equal(await upgradeStatus(web, web.token), 503);
  assert.ok((await first.call("boards", {})).result);
  for (const stranger of strangers) stranger.destroy();
  for (const page of pages) page.terminate();
});

worldTest("a session gets no token, and a bad address is named", async (world) => {
  const { id } = await runScript(world, 'roost web --no-open --listen 127.0.0.1:0; echo "exit $?"');
  await untilLogged(world, id, /exit 7/);
  const { host } = await startWeb(world);
  for (
    const [flags, error] of [[["--listen", host], /another program listens/], [["--listen", "x"], /not HOST:PORT/], [[
      "--origin",
      "desk",
    ], /not a URL/]]
  ) {
    assert.match((await world.run("web", "--no-open", ...flags)).stderr, error);
  }
  const printing = world.start("web", "--no-open", "--qr", "--listen", "0");
  await until(
    "a QR code for loopback is printed",
    () => /http:\/\/127\.0\.0\.1:\d+\/#token=[^]*[█▀▄]{7}/.test(printing.stdout),
  );
});

needingChromium(() =>
  coreTest(
    "the browser is opened with a ticket that works once, and the token is in no file or argument",
    async (world) => {
      const [browser, given] = [`${world.folder}/browser`, `${world.folder}/given`];
      writeFileSync(browser, `#!/bin/sh\necho "$@" > "${given}.new" && mv "${given}.new" "${given}"\n`, {
        mode: 0o755,
      });
      const running = world.start("web", "--json", "--listen", "127.0.0.1:0", { env: { BROWSER: browser } });
      await until("the browser is started", () => existsSync(given) && running.stdout.includes("\n"));
      const { origin, host, port, hash } = new URL(JSON.parse(running.stdout).url);
      const file = readFileSync(given, "utf8").trim();
      assert.ok(file.startsWith(world.home.folder));
      assert.equal(statSync(file).mode & 0o777, 0o600);
      const [, ticket] = /#token=([\w-]+)/.exec(readFileSync(file, "utf8"));

      await using page = await openPage(world, `file://${file}`);
      await page.shows("No tasks yet");
      assert.equal(page.url(), `${origin}/#/`);
      assert.equal(existsSync(file), false);
      assert.equal(await upgradeStatus({ origin, host, port: Number(port) }, ticket), 401);
      const token = hash.replace("#token=", "");
      const files = readdirSync(world.home.folder, { recursive: true, withFileTypes: true }).filter((entry) =>
        entry.isFile()
      );
      assert.deepEqual(
        files.filter(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`).includes(token)),
        [],
      );
      assert.ok(!(await world.spawn(["ps", "-axww", "-o", "args"]).ended).stdout.includes(token));
    },
  )
);
