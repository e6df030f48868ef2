import { hash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Environment, withoutSession } from "../../platform/environment.ts";
import { readIfPresent } from "../../platform/files.ts";
import { exists } from "../../platform/home.ts";
import { messageOf } from "../../protocol/errors.ts";
import { sync } from "./open.ts";
import type { Store } from "./store.ts";

/** What an environment is kept for. */
export type Use = "session" | "origin" | "schedule" | "concierge";

/** Ends a sentence such as "Its environment …". */
export const NOT_IN_HOME = "is not in this home, as after a restore from a backup";

/** Stands for the empty environment, so that a clerk can start without writing a file. */
const NO_FILE = "";

/**
 * The environments that processes are started with. They hold API keys, so each lies in a private file, and the store
 * has only the file's random name. A file is durable before a row names it, and is deleted once no durable row does.
 */
export class Environments {
  /** Equal environments share a file, which spares two fsyncs for each worker and each run of a schedule. */
  readonly #filesByDigest = new Map<string, string>();
  readonly #digestsByFile = new Map<string, string>();

  constructor(private readonly store: Store, private readonly folder: string) {}

  /** Gives the owner this environment, less a session's own variables, in place of any that it had. */
  keep(use: Use, owner: string | number, env: Environment): void {
    const file = this.#fileWith(JSON.stringify(withoutSession(env)));
    this.forget(use, owner);
    this.store.run("INSERT INTO environments VALUES (?, ?, ?)", use, String(owner), file);
  }

  /** Undefined if it was forgotten, or if its file is gone or damaged. */
  find(use: Use, owner: string | number): Environment | undefined {
    const file = this.#fileOf(use, owner);
    if (file === undefined) return undefined;
    if (file === NO_FILE) return {};
    const text = readIfPresent(`${this.folder}/${file}`) ?? "";
    try {
      const env = JSON.parse(text);
      this.#index(file, digestOf(text));
      return env;
    } catch {
      // The parser's message would quote the secrets.
      this.#unindex(file);
      return undefined;
    }
  }

  has(use: Use, owner: string | number): boolean {
    return this.find(use, owner) !== undefined;
  }

  forget(use: Use, owner: string | number): void {
    const file = this.#fileOf(use, owner);
    if (file === undefined) return;
    this.store.run("DELETE FROM environments WHERE use = ? AND owner = ?", use, String(owner));
    if (file !== NO_FILE) this.#deleteIfUnused(file);
  }

  /** Deletes the files that a crash, or the store that a backup has replaced, left behind. */
  sweep(): void {
    if (exists(this.folder)) readdirSync(this.folder).forEach((file) => this.#deleteIfUnused(file));
  }

  #fileOf(use: Use, owner: string | number): string | undefined {
    return this.store.value("SELECT file AS value FROM environments WHERE use = ? AND owner = ?", use, String(owner));
  }

  #fileWith(text: string): string {
    if (text === "{}") return NO_FILE;
    const digest = digestOf(text);
    const known = this.#filesByDigest.get(digest);
    if (known && readIfPresent(`${this.folder}/${known}`) === text) return known;
    const file = crypto.randomUUID();
    // The change may yet be refused or lost.
    this.#deleteIfUnused(file);
    if (mkdirSync(this.folder, { recursive: true, mode: 0o700 })) sync(dirname(this.folder));
    writeFileSync(`${this.folder}/${file}`, text, { mode: 0o600 });
    sync(`${this.folder}/${file}`);
    sync(this.folder);
    this.#index(file, digest);
    return file;
  }

  #deleteIfUnused(file: string): void {
    this.store.whenSettled(() => {
      try {
        if (this.store.get("SELECT 1 FROM environments WHERE file = ?", file)) return;
        this.#unindex(file);
        rmSync(`${this.folder}/${file}`, { force: true });
      } catch (error) {
        this.store.log(`Could not delete an environment: ${messageOf(error)}`);
      }
    });
  }

  #index(file: string, digest: string): void {
    this.#filesByDigest.set(digest, file);
    this.#digestsByFile.set(file, digest);
  }

  #unindex(file: string): void {
    this.#filesByDigest.delete(this.#digestsByFile.get(file) ?? "");
    this.#digestsByFile.delete(file);
  }
}

function digestOf(text: string): string {
  return hash("sha256", text, "base64");
}
