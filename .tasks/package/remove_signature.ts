import { readFileSync, writeFileSync } from "node:fs";

/** Offsets in a 64-bit Mach-O file's header, in a segment's load command and in the signature's. */
const HEADER = { commandCount: 16, commandsSize: 20, size: 32 };
const SEGMENT = { name: 8, fileOffset: 40, fileSize: 48 };
const SIGNATURE = { fileOffset: 8 };
const LC_SEGMENT_64 = 0x19;
const LC_CODE_SIGNATURE = 0x1d;

/**
 * Removes a Mach-O file's signature, as `codesign --remove-signature` does. Bun signs what it compiles for arm64, but
 * on x64 it leaves its runtime's signature, which no longer matches. An Intel Mac needs none, and may kill a program
 * whose signature is wrong.
 */
export function removeSignature(path: string): void {
  const file = readFileSync(path);
  const count = file.readUInt32LE(HEADER.commandCount);
  const end = HEADER.size + file.readUInt32LE(HEADER.commandsSize);
  const commands: number[] = [];
  for (let at = HEADER.size; commands.length < count; at += file.readUInt32LE(at + 4)) commands.push(at);
  const signature = commands.find((at) => file.readUInt32LE(at) === LC_CODE_SIGNATURE);
  if (signature === undefined) return;
  const linkEdit = commands.find((at) =>
    file.readUInt32LE(at) === LC_SEGMENT_64 && file.toString("latin1", at + SEGMENT.name, at + 18) === "__LINKEDIT"
  )!;

  // The signature is the end of the file's last segment.
  const length = file.readUInt32LE(signature + SIGNATURE.fileOffset);
  const linkEditSize = BigInt(length) - file.readBigUInt64LE(linkEdit + SEGMENT.fileOffset);
  file.writeBigUInt64LE(linkEditSize, linkEdit + SEGMENT.fileSize);
  const size = file.readUInt32LE(signature + 4);
  file.copyWithin(signature, signature + size, end).fill(0, end - size, end);
  file.writeUInt32LE(count - 1, HEADER.commandCount);
  file.writeUInt32LE(end - size - HEADER.size, HEADER.commandsSize);
  writeFileSync(path, file.subarray(0, length));
}
