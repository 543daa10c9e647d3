// The parts of an address or a reference.
export const INDEX = String.raw`\[(?:"(?:[^"\\]|\\.)*"|\d+)\]`;
export const MODULE_STEP = new RegExp(String.raw`module\.([^.[]+)(${INDEX})?\.?`, 'gy');
const STEP = new RegExp(`${INDEX}|[^.[]+`, 'g');

/** `var.pools["web"].size` as var, pools, web and size. */
export function stepsOf(reference: string): string[] {
  return (reference.match(STEP) ?? []).map((step) => step.replace(/^\["?|"?\]$/g, ''));
}
