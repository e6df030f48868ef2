import { resolve } from "node:path";
import process from "node:process";

export const PROJECT: string = resolve(import.meta.dirname!, "../..");

/** Each is Node's `process.platform` and `process.arch`, so that a program can name the build that it needs. */
export const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"];

export const THIS_PLATFORM = `${process.platform}-${process.arch}`;
