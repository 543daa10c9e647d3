// Writes code in which one wrong value takes a random trail from a literal to a pool. Each case has two clusters
// from the same modules: `x`, which breaks a rule, and `y`, which has the same value and no rule.
import fc from 'fast-check';

/** Each passes a value on. `decoy` is the same literal again, in a place that does not count. */
const HOPS = {
  template: (value, _decoy, isText) => (isText ? `"\${${value}}"` : value),
  object: (value, decoy) => `{ other = ${decoy}, "this one" = ${value} }["this one"]`,
  list: (value, decoy) => `[${decoy}, ${value}][1]`,
  lookup: (value, decoy) => `lookup({ key = ${value} }, "key", ${decoy})`,
  merge: (value, decoy) => `merge({ key = ${decoy} }, { key = ${value} }, { more = 1 }).key`,
  for: (value, decoy) =>
    `{ for item in [{ name = "a", it = ${decoy} }, { name = "b", it = ${value} }] : "pool-\${item.name}" => item }["pool-b"].it`,
  condition: (value) => `true ? ${value} : null`,
  try: (value, decoy) => `try({ key = ${value} }.key, ${decoy})`,
};

const SETTINGS = [
  {
    rule: 'machine_type: n2-standard-8',
    wrong: '"e2-medium"',
    code: (value) => `node_config { machine_type = ${value} }`,
    read: ({ node_config }) => node_config[0].machine_type,
    right: 'n2-standard-8',
  },
  {
    rule: 'max_nodes_total: 30',
    wrong: '4',
    code: (value) =>
      `dynamic "autoscaling" {\nfor_each = [{ most = ${value} }]\ncontent { max_node_count = autoscaling.value.most }\n}`,
    read: ({ autoscaling }) => autoscaling[0].max_node_count,
    right: 10,
  },
  {
    rule: 'labels.team: "a ${b} \\"c\\""',
    wrong: '"cart"',
    code: (value) => `node_config {\nlabels = merge({ site = "cart" }, { team = ${value} })\n}`,
    read: ({ node_config }) => node_config[0].labels,
    right: { site: 'cart', team: 'a ${b} "c"' },
  },
  {
    rule: 'node_locations: [us-east1-c, us-east1-d]',
    wrong: '["us-east1-b"]',
    code: (value) => `node_locations = ${value}`,
    read: ({ node_locations }) => node_locations,
    right: ['us-east1-c', 'us-east1-d'],
  },
];

const hops = fc.array(fc.constantFrom(...Object.keys(HOPS)), { maxLength: 2 });

export const TRAIL = fc.record({
  setting: fc.constantFrom(...SETTINGS),
  start: fc.constantFrom('local', 'terraform.tfvars', 'more.auto.tfvars', 'default'),
  sharing: fc.constantFrom('none', 'none', 'none', 'none', 'directly', 'through a function', 'in the module'),
  call: fc.constantFrom('twice', 'for_each', 'count'),
  isRemote: fc.boolean(),
  isNested: fc.boolean(),
  hasForEach: fc.boolean(),
  inRoot: hops,
  inModule: hops,
});

/** `files` and `remote` are added to, by path. */
export function writeTrail(name, trail, files, remote, remoteUrl) {
  const { setting, start, sharing, call, isRemote, isNested, hasForEach } = trail;
  const add = (where, path, text) => (where[path] = `${where[path] ?? ''}${text}\n`);
  const [root, inner] = [`${name}.tf`, isRemote ? remote : files];
  let locals = 0;
  const through = (names, value, where, path) =>
    names.reduce((last, hop) => {
      add(
        where,
        path,
        `locals {\n  ${name}_${++locals} = ${HOPS[hop](last, setting.wrong, setting.wrong.startsWith('"'))}\n}`,
      );
      return `local.${name}_${locals}`;
    }, value);
  const source = (key) => {
    const own = `${name}_${key}`;
    if (start === 'local') add(files, root, `locals {\n  ${own} = ${setting.wrong} # é😀\n}`);
    else add(files, root, `variable "${own}" {\n  default = ${setting.wrong}\n}`);
    if (start.endsWith('.tfvars')) add(files, start, `${own} = ${setting.wrong}`);
    return `${start === 'local' ? 'local' : 'var'}.${own}`;
  };
  const first = source('x');
  const second = { directly: first, 'through a function': `jsondecode(jsonencode(${first}))` }[sharing] ?? source('y');
  const [x, y] = [first, second].map((value) => through(trail.inRoot, value, files, root));
  const from = `source = "${isRemote ? `git::${remoteUrl}//` : './'}${name}"`;
  const calls = {
    twice: Object.entries({ x, y }).map(
      ([key, value]) => `module "${name}_${key}" {\n${from}\nsite = { name = "${key}", it = ${value} }\n}`,
    ),
    for_each: [
      `module "${name}" {\n${from}\nfor_each = { x = ${x}, y = ${y} }\nsite = { name = each.key, it = each.value }\n}`,
    ],
    count: [
      `module "${name}" {\n${from}\ncount = 2\nsite = [{ name = "x", it = ${x} }, { name = "y", it = ${y} }][count.index]\n}`,
    ],
  };
  add(files, root, calls[call].join('\n'));

  const path = `${name}/${isNested ? 'pool/' : ''}main.tf`;
  if (isNested)
    add(inner, `${name}/main.tf`, 'variable "site" {}\nmodule "pool" {\nsource = "./pool"\nsite = var.site\n}');
  const value = through(trail.inModule, sharing === 'in the module' ? setting.wrong : 'var.site.it', inner, path);
  const body = hasForEach
    ? `for_each = { web = { it = ${value} } }\nname = each.key\n${setting.code('each.value.it')}`
    : `name = "web"\n${setting.code(value)}`;
  const place = `project = "${name}"\nlocation = "us-east1"\ncluster = var.site.name`;
  add(inner, path, `variable "site" {}\nresource "google_container_node_pool" "this" {\n${place}\n${body}\n}`);
}
