/** `roost stress-agent`, which only a stress run starts. */
export function main(_args: string[]): Promise<number> {
  return Promise.resolve(2);
}
