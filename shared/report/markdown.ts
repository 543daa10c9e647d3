import { clipped, counted, inert, listed } from '../base/text.ts';
import type { BlindSpot } from '../model/blind-spot.ts';
import type { Finding } from '../model/finding.ts';
import { projectOf } from '../model/ids.ts';
import { heading, placeText, sides } from './finding-text.ts';
import { codeText, fixCaution, fixSteps } from './fix-text.ts';
import { blindSpotsByCause, effectText, explanationText, type Item, itemsOf, waiverText } from './items.ts';
import { coverageText, type Report, summary, verdict } from './report.ts';

/** In bytes. Bitbucket Server takes the shortest comments, of 32,768 characters, and Atlantis adds lines of its own. */
const LONGEST = 32_000;
/** For a part's title, and its line about what did not fit. */
const ROOM_FOR_TITLES = 150;
const LONGEST_LIST = 4000;
const MOST_ROWS = 20;
const MOST_FIXES = 3;
const LONGEST_FIX = 2000;
const MARKS = { critical: '🔴 Critical', warning: '🟠 Warning', info: '🔵 Note' };

/** No markup, no HTML, and no mention, issue reference or automatic link. */
function plain(text: string): string {
  return inert(clipped(text, 600))
    .replace(/[\\`*[\]<>|~&$!#]|(?<![a-z0-9])_|_(?![a-z0-9])/gi, '\\$&')
    .replace(/@|#(?=\d)|:(?=\/\/)|(?<=www)\./gi, '$&\u200b');
}

function code(text: string): string {
  return `\`${inert(clipped(text, 200)).replaceAll('`', "'").replaceAll('|', '\\|')}\``;
}

function adviceLine(advice: string): string {
  const parts = advice.split('`').map((part, at) => (at % 2 === 1 ? `\`${inert(part)}\`` : plain(part)));
  return `> ${parts.join('')}`;
}

function table(findings: Finding[]): string[] {
  const labels = [...new Set(findings.flatMap((finding) => sides(finding).map(([label]) => label)))];
  const row = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const rows = findings.map((finding) => {
    const values = new Map(sides(finding));
    const cells = labels.map((label) => (values.has(label) ? code(values.get(label) ?? '') : ''));
    const address = finding.terraform ? code(finding.terraform.address) : '';
    return row([plain(placeText(finding)), ...(labels.length > 0 ? cells : [plain(finding.message)]), address]);
  });
  const header = ['where', ...(labels.length > 0 ? labels : ['what']), 'Terraform'];
  return [row(header), row(header.map(() => '---')), ...rows];
}

/** No line of a fix begins with users' text, so none can close its fence. A fix is shown whole or not at all. */
function fixSections(findings: Finding[]): string[] {
  const sections = findings.slice(0, MOST_FIXES).flatMap((finding) => {
    const steps = fixSteps(finding).map(({ label, code: text }) => `${label}:\n\n\`\`\`\n${text}\n\`\`\``);
    const text = [`**${plain(placeText(finding))}** ${plain(fixCaution(finding) ?? '')}`.trim(), ...steps].join('\n\n');
    return steps.length > 0 && text.length <= LONGEST_FIX ? [text] : [];
  });
  return sections.length > 0
    ? [`<details><summary>How to fix it</summary>\n\n${sections.join('\n\n')}\n\n</details>`]
    : [];
}

/** Below the table: what follows from each finding, the work under way that explains it, and where its code is. */
function remarks(findings: Finding[], effects: Item['effects']): string[] {
  const lines = findings.flatMap((finding) => {
    const texts = [
      ...(effects.get(finding) ?? []).map((effect) => effectText(effect, finding)),
      explanationText(finding) ?? [],
      finding.fix?.code ? `Code: ${codeText(finding)}` : [],
    ].flat();
    return texts.length > 0
      ? `- ${findings.length > 1 ? `${plain(placeText(finding))}: ` : ''}${texts.map(plain).join(' ')}`
      : [];
  });
  return lines.length > 0 ? [lines.join('\n')] : [];
}

function itemSection({ findings, effects, severity, heading: title, scope, advice }: Item): string {
  const more = findings.length > MOST_ROWS ? [`And ${findings.length - MOST_ROWS} more.`] : [];
  const head = `#### ${MARKS[severity]}: ${plain(title)}${scope && ` (${plain(scope)})`}`;
  return [
    head,
    table(findings.slice(0, MOST_ROWS)).join('\n'),
    ...remarks(findings.slice(0, MOST_ROWS), effects),
    ...more,
    ...advice.slice(0, 3).map(adviceLine),
    ...fixSections(findings),
  ].join('\n\n');
}

function blindSections(label: string, spots: BlindSpot[]): string[] {
  return blindSpotsByCause(spots).map(
    ({ sources, reason, advice }) =>
      `#### ${label}: ${plain(listed(sources))}\n\n${plain(reason)}\n\n${adviceLine(advice)}`,
  );
}

function folded<Item>(title: string, findings: Item[], line: (finding: Item) => string): string[] {
  return bulleted(findings.map((finding) => plain(line(finding)))).map(
    (list) => `<details><summary>${title} (${findings.length})</summary>\n\n${list}\n\n</details>`,
  );
}

function where(finding: Finding): string {
  return `${heading(finding)} in ${placeText(finding)}`;
}

/** Part of a comment. Its title stays even if none of its sections fit. */
interface Part {
  title?: string;
  sections: string[];
}

/** As many lines as fit in any part's share of the room, and a count of the rest. */
function bulleted(lines: string[]): string[] {
  let size = 0;
  const kept = lines.filter((line) => (size += sizeOf([line]) + 1) <= LONGEST_LIST);
  const more = kept.length < lines.length ? [`and ${lines.length - kept.length} more`] : [];
  return lines.length > 0 ? [[...kept, ...more].map((line) => `- ${line}`).join('\n')] : [];
}

function nodesLine(finding: Finding): string {
  return `${plain(placeText(finding))}: ${plain(finding.message)}${finding.terraform ? ` ${code(finding.terraform.address)}` : ''}`;
}

function planParts({ findings, resolved = [], blind_spots }: Report): Part[] {
  const introduced = findings.filter((finding) => finding.introduced !== false && finding.nodes === undefined);
  const ofNodes = findings.filter(({ nodes }) => nodes !== undefined);
  const earlier = findings.filter((finding) => finding.introduced === false);
  return [
    { title: `What this plan introduces (${introduced.length})`, sections: itemsOf(introduced).map(itemSection) },
    { title: `What cannot be judged (${blind_spots.length})`, sections: blindSections('⚠️ Blind spot', blind_spots) },
    { title: `What it resolves (${resolved.length})`, sections: bulleted(resolved.map((each) => plain(where(each)))) },
    { title: `Nodes that it recreates or deletes (${ofNodes.length})`, sections: bulleted(ofNodes.map(nodesLine)) },
    { sections: folded('There before this plan', earlier, where) },
  ];
}

function sizeOf(texts: string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text) + 2, 0);
}

/** The parts share the room, the shortest first, so that a long list of findings cannot push out the rest. */
function fitted(parts: Part[], room: number): Map<Part, string[]> {
  const kept = new Map<Part, string[]>();
  let left = room;
  for (const [at, part] of parts.toSorted((a, b) => sizeOf(a.sections) - sizeOf(b.sections)).entries()) {
    let share = left / (parts.length - at);
    // The worst come first, and one that is too long does not keep the next out.
    const sections = part.sections.filter((section) => sizeOf([section]) <= share && (share -= sizeOf([section])) >= 0);
    kept.set(part, sections);
    left -= sizeOf(sections);
  }
  return kept;
}

/** A comment leaves out what is only about clusters that have nothing to do with the plan. */
function withoutOthers(report: Report): Report {
  if (!report.concerns) return report;
  const [clusters, groups] = [new Set(report.concerns.clusters), new Set(report.concerns.groups)];
  const projects = new Set([...clusters].map(projectOf));
  const isOurs = ({ introduced, cluster, group }: Finding): boolean =>
    introduced === true || (cluster === null ? group === null || groups.has(group) : clusters.has(cluster));
  const isAboutUs = ({ scope }: BlindSpot): boolean => {
    if (scope.clusters?.length) return scope.clusters.some((id) => clusters.has(id));
    return (
      scope.groups?.some((name) => groups.has(name)) ??
      scope.projects?.some((id) => projects.has(id)) ??
      !(scope.states ?? scope.folders)
    );
  };
  const findings = report.findings.filter(isOurs);
  const [waived, skipped] = [report.waived.filter(isOurs), report.skipped.filter(isAboutUs)];
  return { ...report, ...summary(findings, report.blind_spots), findings, waived, skipped };
}

export function renderMarkdown(whole: Report): string {
  const report = withoutOthers(whole);
  const { findings, waived, blind_spots, plan } = report;
  const parts: Part[] = [
    ...(plan
      ? planParts(report)
      : [{ sections: blindSections('⚠️ Blind spot', blind_spots) }, { sections: itemsOf(findings).map(itemSection) }]),
    { sections: folded('Waived', waived, (finding) => `${where(finding)}: ${waiverText(finding)}`) },
    { sections: blindSections('Not checked', report.skipped) },
  ].filter(({ sections }) => sections.length > 0);
  const head = [`### GKE parity: ${verdict(report)}`, coverageText(report)];
  if (report.out_of_date) head.push(plain(report.out_of_date));
  const kept = fitted(parts, LONGEST - sizeOf(head) - parts.length * ROOM_FOR_TITLES);
  const body = parts.flatMap((part) => {
    const sections = kept.get(part) ?? [];
    const cut = part.sections.length - sections.length;
    return [
      ...(part.title ? [`### ${part.title}`] : []),
      ...sections,
      ...(cut > 0 ? [`${counted(cut, 'more section')} did not fit; \`--format html\` has all.`] : []),
    ];
  });
  return `${[...head, ...body].join('\n\n')}\n`;
}
