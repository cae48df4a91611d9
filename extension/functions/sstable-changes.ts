import { tableColumns, withOwnColumns } from '../../src/columns/output-columns.js';
import { type ReadOptions, SIDECAR_PARAMETERS, SOURCE_PARAMETERS, type Source, TYPE_PARAMETERS } from '../../src/options.js';
import { checkComparable, planChanges } from '../../src/scan/changes.js';
import { openTable } from '../../src/source/open-table.js';
import { sidecarUrl } from '../../src/source/resolve-source.js';
import { FILTER_PARAMETER, type Filtered, pushedPartitions } from '../pushdown/slices.js';
import { scanRelation } from '../scan-relation.js';
import type { TableFunction } from '../table-function.js';

/** These can be given for one source alone, as `old_now` or `new_backup`. */
const PER_SOURCE = ['now', 'backup', 'snapshot', 'schema'] as const;

type Options = ReadOptions & { readonly [Name in (typeof PER_SOURCE)[number] as `${'old' | 'new'}_${Name}`]?: ReadOptions[Name] };

/** Where a cluster is compared with files, Sidecar's parameters are for the cluster. */
function optionsFor(side: 'old' | 'new', source: Source, other: Source, options: Options): ReadOptions {
  const foreign: readonly string[] = sidecarUrl(other) && !sidecarUrl(source) ? SIDECAR_PARAMETERS : [];
  const shared = Object.entries(options).filter(([name]) => !foreign.includes(name));
  const own = PER_SOURCE.flatMap((name) =>
    options[`${side}_${name}`] === undefined ? [] : [[name, options[`${side}_${name}`]]],
  );
  return Object.fromEntries([...shared, ...own]);
}

export const sstableChanges: TableFunction<Filtered<Options>> = {
  name: 'sstable_changes',
  sources: 2,
  parameters: [
    ...SOURCE_PARAMETERS,
    ...SIDECAR_PARAMETERS,
    ...TYPE_PARAMETERS,
    ...PER_SOURCE.flatMap((name) => [`old_${name}`, `new_${name}`]),
    'keys',
    'token_range',
    FILTER_PARAMETER,
  ],
  bind([oldSource, newSource], { [FILTER_PARAMETER]: filter, ...options }) {
    const oldOptions = optionsFor('old', oldSource!, newSource!, options);
    const newOptions = optionsFor('new', newSource!, oldSource!, options);
    const old = openTable(oldSource!, oldOptions);
    const current = openTable(newSource!, newOptions);
    checkComparable(old.schema, current.schema);
    const columns = withOwnColumns(tableColumns(current.schema, options), [['_change', 'VARCHAR', 0]]);
    const slices = pushedPartitions(filter, current.schema, columns);
    return scanRelation({
      columns,
      open() {
        const before = old.open();
        try {
          const after = current.open();
          const release = () => {
            before.release();
            after.release();
          };
          return { before, after, release };
        } catch (error) {
          before.release();
          throw error;
        }
      },
      plan: ({ before, after }, selected, { threads, startedAt }) =>
        planChanges(
          { schema: old.schema, files: before, now: oldOptions.now },
          { schema: current.schema, files: after, now: newOptions.now },
          { keys: options.keys, token_range: options.token_range, slices, threads },
          { columns: selected, startedAt },
        ),
    });
  },
};
