import { setImmediate } from 'node:timers/promises';
import type { Command, OptionValues } from 'commander';
import { FILE_PARAMETERS } from '../src/inspect/stored-files.js';
import { type Verdict, verifySSTables } from '../src/inspect/verify.js';
import { addReadFlags, readOptions } from './flags.js';
import { interruptible } from './interrupt.js';
import { formatBytes, formatCount, withProgress } from './progress.js';

const EXAMPLES = `
Prints each bad SSTable, then a count. The exit status is 1 if any is bad.

Examples:
  sstable-sql verify /var/lib/cassandra/data/shop/orders-*
  sstable-sql verify /var/lib/cassandra/data    # every table
  sstable-sql verify s3://backups/prod --backup latest --table-name shop.orders
  sstable-sql query "FROM sstable_verify('data/shop/orders-*') WHERE NOT ok"    # the same as rows`;

function describe({ name, error, range }: Verdict): string {
  const tokens = range ? `  Tokens affected: (${range[0]}, ${range[1]}]\n` : '';
  return `BAD ${name}\n  ${error!.message}\n${tokens}`;
}

async function verify(sources: string[], flags: OptionValues, signal: AbortSignal): Promise<void> {
  let progress = { bytes: 0, totalBytes: 0 };
  let [checked, bad] = [0, 0];
  await withProgress(
    () => progress,
    async (hide) => {
      for (const { verdict, ...bytes } of verifySSTables(sources.length > 1 ? sources : sources[0]!, readOptions(flags))) {
        progress = bytes;
        if (verdict) checked++;
        if (verdict?.error) {
          bad++;
          process.exitCode = 1;
          hide();
          process.stdout.write(describe(verdict));
        }
        await setImmediate(undefined, { signal });
      }
    },
  );
  process.stdout.write(`Checked ${formatCount(checked, 'SSTable')} (${formatBytes(progress.bytes)}): ${bad} bad.\n`);
}

export function define(command: Command): void {
  command.argument('<source...>', 'directories, -Data.db files, globs or a URL');
  addReadFlags(command, FILE_PARAMETERS)
    .addHelpText('after', EXAMPLES)
    .action((sources: string[], flags: OptionValues) => interruptible((signal) => verify(sources, flags, signal)));
}
