// A plan's findings as SARIF 2.1.0, which code scanning puts on their lines.
import { inert } from '../base/text.ts';
import { placeText } from './finding-text.ts';
import { codeText, fixCaution } from './fix-text.ts';
import type { Presentable } from './presentable.ts';

const LEVELS = { critical: 'error', warning: 'warning', info: 'note' };

/** In a message, brackets make a link and braces a placeholder. */
function message(...sentences: (string | undefined)[]): { text: string } {
  return {
    text: inert(sentences.filter(Boolean).join(' '))
      .replace(/[\\[\]]/g, '\\$&')
      .replace(/[{}]/g, '$&$&'),
  };
}

function ruleOf(id: string): object {
  const text =
    id === 'blind_spot'
      ? 'Something that bears on the plan could not be judged.'
      : `The plan brings about a finding of the kind ${id}.`;
  const help = { text: `${text} Each result says what to do, and docs/findings.md of gke-parity explains the kinds.` };
  return { id, shortDescription: { text: `GKE parity: ${id.replace('_', ' ')}` }, fullDescription: { text }, help };
}

export function renderSarif({ report, code }: Presentable): string {
  // GitHub drops a result that has no location, so one that has no line goes to the top of the root module.
  const top = { file: [...(code?.keys() ?? [])][0] ?? '.', line: 1 };
  const at = ({ file, line } = top): object[] => [
    {
      physicalLocation: {
        artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/') },
        region: { startLine: line },
      },
    },
  ];
  const findings = report.findings
    .filter(({ introduced }) => introduced)
    .map((finding) => ({
      ruleId: finding.kind,
      level: LEVELS[finding.severity],
      message: message(
        `${placeText(finding)}:`,
        finding.message,
        finding.advice,
        fixCaution(finding),
        finding.fix?.code && `Code: ${codeText(finding)}`,
      ),
      locations: at(finding.fix?.code),
      partialFingerprints: { 'gkeParity/v1': finding.id },
    }));
  const blind = report.blind_spots.map(({ id, source, reason, advice }) => ({
    ruleId: 'blind_spot',
    level: 'error',
    message: message(`${source}:`, reason, advice),
    locations: at(),
    partialFingerprints: { 'gkeParity/v1': id },
  }));
  const results = [...findings, ...blind];
  const toolExecutionNotifications = report.skipped.map(({ source, reason }) => ({
    level: 'note',
    message: message(`Not checked: ${source}.`, reason),
  }));
  const run = {
    tool: { driver: { name: 'gke-parity', rules: [...new Set(results.map(({ ruleId }) => ruleId))].map(ruleOf) } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
    results,
  };
  return `${JSON.stringify({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] }, null, 2)}\n`;
}
