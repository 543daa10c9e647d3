// The table of comparisons between peers, as plainly as it can be said. It imports nothing, and tries every subset.

const subsetsOf = (items) => items.reduce((sets, item) => [...sets, ...sets.map((set) => [...set, item])], [[]]);

/** Two values agree if they are equal, or become so once each cluster's own name is taken out. */
function agree(a, b) {
  const anonymous = ({ value, cluster }) => (typeof value === 'string' ? value.replace(cluster.name, '*') : value);
  return a.value === b.value || anonymous(a) === anonymous(b);
}

/** The largest sets of cells in which every two agree. */
function classesOf(cells) {
  const classes = subsetsOf(cells).filter((set) => set[0] && set.every((a) => set.every((b) => agree(a, b))));
  return classes.filter(
    (set) => !classes.some((other) => other.length > set.length && set.every((cell) => other.includes(cell))),
  );
}

/** Where all once had the settled value: whoever has left it. Nothing, where the vote decides. */
function moversIn(cells, settled, { references, isReferenceUnread }) {
  const counted = cells.filter(({ isWaived, hasDrifted, isBroken }) => isBroken || hasDrifted || !isWaived);
  const inState = counted.map((cell) => (cell.hasDrifted && !cell.isBroken ? { ...cell, value: cell.recorded } : cell));
  const holders = inState.filter(({ value }) => value === settled);
  const isKnown = counted.filter(({ waived }) => waived !== settled).length > 1 && classesOf(inState).length > 1;
  const isDecided = references === 1 && counted.some(({ cluster }) => cluster.isReference);
  const isOutlawed = holders.length > 0 && holders.every(({ isBroken }) => isBroken);
  if (!isKnown || isDecided || isOutlawed || isReferenceUnread || cells.some(({ isMoving }) => isMoving))
    return undefined;
  const valueOf = (cell) =>
    cell.cluster.isReference && cell.hasDrifted && !cell.isBroken ? cell.recorded : cell.value;
  return { differing: cells.filter((cell) => valueOf(cell) !== settled), isCertain: true };
}

/** The cells that differ from the standard, or else `tied`. */
function judge(all, doubt, settled) {
  const { unread, isReferenceUnread } = doubt;
  const cells = all.filter(({ isExcepted }) => !isExcepted).map((cell) => ({ ...cell }));
  if (classesOf(cells).length < 2) return { differing: [] };
  const movers = settled && moversIn(cells, settled, doubt);
  if (movers) return movers;
  // A reference that was changed by hand counts as its state has it.
  for (const cell of cells.filter(({ cluster, isBroken }) => cluster.isReference && !isBroken))
    if (cell.hasDrifted) Object.assign(cell, { value: cell.recorded, hasDrifted: false, isWaived: false });
  const sound = cells.filter(({ hasDrifted, isBroken, isWaived }) => !hasDrifted && !isBroken && !isWaived);
  const references = sound.filter(({ cluster }) => cluster.isReference);
  const votersIn = (set) => set.filter((cell) => references.length === 0 || references.includes(cell));
  const [best, ...others] = classesOf(sound).sort(
    (a, b) => votersIn(b).length - votersIn(a).length || b.length - a.length,
  );
  if (!best) return { differing: [] };
  const rival = others.find((set) => set.length >= best.length || votersIn(set).some((cell) => !best.includes(cell)));
  const lead = votersIn(best).length - votersIn(rival ?? []).length;
  if (lead === 0) return { differing: [], tied: true };
  return {
    differing: cells.filter((cell) => !best.every((other) => agree(cell, other))),
    isCertain: references.length > 0 || (!isReferenceUnread && lead > unread),
  };
}

function cellOf(fleet, cluster, place, column) {
  const { from, to } = fleet.rollouts[column] ?? {};
  const [value, recorded] = [place.values[column], place.recorded[column]];
  const isMoving = from !== undefined && (value === from || value === to);
  return {
    cluster,
    place,
    value: isMoving ? to : value,
    recorded,
    isMoving,
    waived: place.waived[column],
    hasDrifted: column in place.recorded && !isMoving,
    isBroken: column in fleet.forbidden && fleet.forbidden[column] === value,
    isWaived: column in place.waived && place.waived[column] === value,
    isExcepted: cluster.except.includes(column),
  };
}

/** `differs PLACE COLUMN` and `tied ROW COLUMN`, sorted. A difference whose blame is in doubt ends in `?`. Before, every cell had `settled`. */
export function outcomesOf(fleet, settled) {
  const clusters = fleet.clusters.filter(({ isUnread }) => !isUnread);
  const missed = fleet.clusters.filter(({ isUnread }) => isUnread);
  const doubt = {
    unread: missed.length,
    references: clusters.filter(({ isReference }) => isReference).length,
    isReferenceUnread: missed.length > 0 && fleet.hasReference && !clusters.some(({ isReference }) => isReference),
  };
  const said = new Set();
  const tell = (row, column, cells) => {
    const { differing, tied, isCertain } = judge(cells, doubt, column !== 'pools' && settled);
    if (tied) said.add(`tied ${row} ${column}`);
    for (const { cluster, place } of differing)
      said.add(`differs ${cluster.name}/${place.kind ?? ''} ${column}${isCertain || column === 'pools' ? '' : ' ?'}`);
  };
  for (const column of fleet.columns.cluster)
    tell(
      '',
      column,
      clusters.map((cluster) => cellOf(fleet, cluster, cluster, column)),
    );
  for (const kind of fleet.kinds) {
    const poolOf = ({ pools }) => pools.find((pool) => pool.kind === kind);
    tell(
      '',
      'pools',
      clusters.map((cluster) => ({ cluster, place: cluster, value: poolOf(cluster) !== undefined })),
    );
    for (const column of fleet.columns.pool)
      tell(
        kind,
        column,
        clusters.filter(poolOf).map((cluster) => cellOf(fleet, cluster, poolOf(cluster), column)),
      );
  }
  return [...said].sort();
}
