/** Random numbers from 0 to 1 that are the same for the same seed. */
export function seeded(seed) {
  let state = Math.imul(seed, 0x9e37_79b1) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** How many seeds a test plays. `EFFORT=10` plays ten times as many. */
export const seeds = (usual) => Math.ceil(usual * Number(process.env.EFFORT ?? 1));
