import { createServer } from "node:net";

/** A port that is free now. The system chooses one from its own range for 0. */
export async function freePort(from) {
  for (let port = from;; port++) {
    const server = createServer();
    const isFree = await new Promise((resolve) =>
      server.on("error", () => resolve(false)).listen(port, () => resolve(true))
    );
    if (!isFree) continue;
    const chosen = server.address().port;
    await new Promise((resolve) => server.close(resolve));
    return chosen;
  }
}
