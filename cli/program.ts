// The commands and their flags. Each command's code is loaded only when it runs, which keeps --help quick.
import { createRequire } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';
import { endProgress } from './terminal.ts';

const { version } = createRequire(import.meta.url)('gke-parity/package.json') as { version: string };

function repeatable(flags: string, description: string): Option {
  return new Option(flags, `${description} (repeatable)`).argParser((value, earlier?: string[]) => [
    ...(earlier ?? []),
    value,
  ]);
}

const matrix = (): Option =>
  new Option(
    '--matrix <file|gs://>',
    'the parity matrix (default: $GKE_PARITY_MATRIX, or ./parity.yaml if it is there)',
  );
const project = (): Option => repeatable('--project <id>', 'a project to watch whole');
const parents = (): Option[] => [
  repeatable('--folder <id>', 'watch every project under this folder'),
  repeatable('--organization <id>', 'watch every project of this organisation'),
];
const state = (): Option =>
  repeatable('--state <file|glob|url|->', 'Terraform state, also at gs://, s3://, tfe:// or https://');
const live = (): Option => repeatable('--live <file|glob>', 'a snapshot or gcloud dump, in place of calls to Google');
const sources = (): Option[] => [project(), ...parents(), state(), live()];
const plan = (): Option => repeatable('--plan <file>', 'what `terraform show -json` prints for a plan');
const output = (): Option => new Option('--output <file>', 'write to a file in place of standard output');
const store = (): Option =>
  new Option('--store <dir|gs://>', 'where the ledger, snapshots and reports are kept (default: $GKE_PARITY_STORE)');
const now = (): Option => new Option('--now <time>', 'act as if it were this time, in UTC unless it says otherwise');
function once(value: string, earlier?: string): string {
  if (earlier !== undefined) throw new InvalidArgumentError('It can be given only once.');
  return value;
}
const group = (help = 'only this group'): Option => new Option('--group <name>', help).argParser(once);
const cluster = (help = 'only this cluster'): Option => new Option('--cluster <name|id>', help).argParser(once);
const reporting = (): Option[] => [
  new Option('--format <format>', "the report's format (default: by the ending of --output, else text)").choices([
    'text',
    'json',
    'markdown',
    'html',
    'diff',
    'sarif',
  ]),
  output(),
  group(),
  cluster(),
  new Option('--fail-on <severity>', 'exit 1 from this severity up')
    .choices(['critical', 'warning', 'info', 'never'])
    .default('warning'),
  now(),
];
const behindPlan = (): Option[] => [
  repeatable(
    '--as-written <file>',
    'a second plan with the clusters and pools replaced, to see what ignore_changes hides',
  ),
  new Option('--code <dir>', "the plan's root module, to name each finding's file, line and input"),
];
const tableFormat = (): Option =>
  new Option('--format <format>', 'the format (default: by the ending of --output, else text)').choices([
    'text',
    'json',
    'csv',
  ]);

interface Definition<Options> {
  usage: string;
  summary: string;
  options: Option[];
  examples: string[];
  load: () => Promise<(options: Options, ...names: string[]) => Promise<number>>;
}

function define<Options>(program: Command, { usage, summary, options, examples, load }: Definition<Options>): void {
  const command = program.command(usage).description(summary);
  for (const option of options) command.addOption(option);
  command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
  command.action(async () => {
    process.exitCode = await (await load())(command.opts() as Options, ...command.args).finally(endProgress);
  });
}

export function createProgram(): Command {
  const program = new Command('gke-parity')
    .description('Compares live GKE clusters with a parity matrix, with each other and with Terraform state.')
    .version(version)
    .exitOverride()
    .showHelpAfterError('Add --help for usage. Quote a glob, so that the shell leaves it alone.')
    .addHelpText(
      'after',
      `
Examples:
  gke-parity demo
  terraform state pull | gke-parity audit --state -
  gke-parity init --project acme-prod --project acme-staging

Exit status: 0 clean, 1 findings, 2 bad usage or matrix, 3 incomplete or undelivered.`,
    );
  define(program, {
    usage: 'audit',
    summary: 'audit the fleet, or the fleet as a plan would leave it',
    options: [
      matrix(),
      ...sources(),
      plan().conflicts(['notify', 'store']),
      ...behindPlan(),
      ...reporting(),
      new Option('--notify', "tell Slack, and the matrix's other destinations, what is new"),
      new Option('--dry-run', 'with --notify: print what would be sent, and record nothing'),
      store(),
    ],
    examples: [
      'gke-parity audit',
      "gke-parity audit --state 'gs://acme-tf/**/*.tfstate'",
      'gke-parity audit --group edge --fail-on critical',
      'gke-parity audit --format html --output report.html',
      'gke-parity audit --plan plan.json --format markdown',
      'gke-parity audit --notify --dry-run',
    ],
    load: async () => (await import('./audit.ts')).auditCommand,
  });
  define(program, {
    usage: 'plan [dir] [plan-arguments...]',
    summary: "have Terraform plan a folder, and judge the plan; Terraform's arguments go after --",
    options: [
      new Option('--terraform <binary>', 'the program that plans').default('terraform'),
      matrix(),
      ...sources(),
      ...reporting(),
    ],
    examples: [
      'gke-parity plan',
      'gke-parity plan clusters --terraform tofu -- -var-file=prod.tfvars',
      'gke-parity plan --format diff | git apply',
    ],
    load: async () => (await import('./plan.ts')).planCommand,
  });
  define(program, {
    usage: 'explain <id>',
    summary: "show one finding's rule, peers, state, history, fix and waiver",
    options: [
      matrix(),
      ...sources(),
      plan().conflicts('store'),
      ...behindPlan(),
      new Option('--format <format>', 'for people or for programs').choices(['text', 'json']),
      output(),
      now(),
      store(),
    ],
    examples: ['gke-parity explain d769aa', 'gke-parity explain d769aa --store gs://acme-parity'],
    load: async () => (await import('./explain.ts')).explainCommand,
  });
  define(program, {
    usage: 'ack [id]',
    summary: 'stop the reminders of a finding, or announce work on a cluster or group so that its alerts wait',
    options: [
      new Option('--for <duration>', 'how long, such as 12h or 3d').makeOptionMandatory(),
      new Option('--reason <text>', 'who is on it, or why; shown in the message').makeOptionMandatory(),
      new Option('--by <name>', 'who says so (default: your user name)'),
      cluster('in place of an id: all that is, or will be, in this cluster'),
      group('the same for a group'),
      matrix(),
      store(),
      now(),
    ],
    examples: [
      "gke-parity ack 5988d4d8 --for 12h --reason 'Reverting it tonight' --store gs://acme-parity",
      "gke-parity ack --cluster standby --for 4h --reason 'Failover drill'",
    ],
    load: async () => (await import('./ack.ts')).ackCommand,
  });
  define(program, {
    usage: 'waive <id>',
    summary: 'accept a finding, and those that it causes, by adding waivers to the matrix file',
    options: [
      new Option('--for <duration>', 'how long, such as 30d').makeOptionMandatory(),
      new Option('--reason <text>', 'why it is accepted').makeOptionMandatory(),
      new Option('--owner <name>', 'who answers for it'),
      matrix(),
      ...sources(),
      plan().conflicts('store'),
      now(),
      store(),
    ],
    examples: ["gke-parity waive d769aa --for 30d --reason 'Larger until the sale is over'"],
    load: async () => (await import('./waive.ts')).waiveCommand,
  });
  define(program, {
    usage: 'demo',
    summary: 'audit an example fleet; needs no credentials',
    options: [
      new Option('--format <format>', 'print only the report, in this format').choices([
        'text',
        'json',
        'markdown',
        'html',
      ]),
      output(),
    ],
    examples: ['gke-parity demo', 'gke-parity demo --format html --output demo.html'],
    load: async () => (await import('./demo.ts')).demoCommand,
  });
  define(program, {
    usage: 'init',
    summary: 'write a first matrix for a fleet',
    options: [
      ...sources(),
      new Option('--output <file|->', 'where to write it').default('parity.yaml'),
      new Option('--force', 'overwrite the file if it is there'),
      now(),
    ],
    examples: [
      'gke-parity init --project acme-prod --project acme-staging',
      'gke-parity init --folder 123456789012',
      "gke-parity init --state 'gs://acme-tf/**/*.tfstate'",
    ],
    load: async () => (await import('./init.ts')).initCommand,
  });
  define(program, {
    usage: 'compare <a> <b>',
    summary: 'show two clusters side by side; exits 1 if they differ',
    options: [
      live(),
      new Option('--all', 'also show what is the same, and what tells any two clusters apart'),
      matrix(),
    ],
    examples: [
      'gke-parity compare acme-prod/us-east1/web acme-staging/us-east1/web',
      'gke-parity compare build trusted --live snapshot.json',
    ],
    load: async () => (await import('./compare.ts')).compareCommand,
  });
  define(program, {
    usage: 'changes [old] [new]',
    summary: 'show what changed and who changed it, from the store or between two snapshots',
    options: [
      new Option(
        '--since <duration|time>',
        'from this time on, such as 7d or 2027-01-04 (default: all of the history)',
      ),
      new Option('--until <duration|time>', 'up to this time'),
      group(),
      cluster(),
      new Option('--attribute <name>', 'only this attribute, block or key of a map'),
      new Option('--no-upgrades', 'leave out new versions, unless the audit log names who asked for them'),
      new Option('--limit <count>', 'at most this many changes (default: all)'),
      new Option('--page <next_page>', 'go on where an answer with --limit ended'),
      store(),
      matrix(),
      tableFormat(),
      output(),
      now(),
    ],
    examples: [
      'gke-parity changes --store gs://acme-parity --since 7d',
      'gke-parity changes --group edge --attribute machine_type',
      'gke-parity changes monday.json friday.json',
    ],
    load: async () => (await import('./changes.ts')).changesCommand,
  });
  define(program, {
    usage: 'list <clusters|pools>',
    summary: 'list the clusters or pools that have certain values',
    options: [
      repeatable('--where <attribute=glob>', 'only those with this value, or with != those without it'),
      repeatable('--columns <a,b>', 'the attributes to show'),
      matrix(),
      ...sources(),
      tableFormat(),
      output(),
      now(),
    ],
    examples: [
      "gke-parity list pools --where 'machine_type=n1-*'",
      'gke-parity list clusters --columns region,minor_version --output clusters.csv',
    ],
    load: async () => (await import('./list.ts')).listCommand,
  });
  define(program, {
    usage: 'snapshot',
    summary: 'save the live fleet, to audit it later with --live',
    options: [matrix(), project(), ...parents(), state(), live(), output(), now()],
    examples: ['gke-parity snapshot --project acme-prod --output snapshot.json'],
    load: async () => (await import('./snapshot.ts')).snapshotCommand,
  });
  define(program, {
    usage: 'validate [file]',
    summary: 'list every mistake in a matrix',
    options: [matrix()],
    examples: ['gke-parity validate', 'gke-parity validate fleets/edge.yaml'],
    load: async () => (await import('./validate.ts')).validateCommand,
  });
  define(program, {
    usage: 'doctor',
    summary: 'check credentials, permissions, states, the store, Slack and the other destinations',
    options: [matrix(), project(), ...parents(), state(), store()],
    examples: ['gke-parity doctor', 'gke-parity doctor --store gs://acme-parity'],
    load: async () => (await import('./doctor.ts')).doctorCommand,
  });
  return program;
}
