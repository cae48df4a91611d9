// DuckDB 2.0 runs streams and prepared statements as EXECUTE, under which it does not see an ORDER BY: with
// preserve_insertion_order off, its threads then deliver the sorted chunks in any order.
import { mayDefine } from './statements.js';

const ORDER_BY = /\border(\s|--|\/\*)/i;

/** Gives what must be awaited before each query. It turns the setting on for those that may be sorted, and back for others. */
export function orderKeeper(run: (sql: string) => Promise<unknown>): (sql: string) => Promise<void> {
  let forced = false;
  /** A view, macro or prepared statement has an ORDER BY, so any later query may be sorted. */
  let defined = false;
  return async (sql) => {
    const sorted = ORDER_BY.test(sql);
    defined ||= sorted && mayDefine(sql);
    const wanted = sorted || defined;
    if (wanted === forced) return;
    try {
      await run(wanted ? 'SET SESSION preserve_insertion_order = true' : 'RESET SESSION preserve_insertion_order');
      forced = wanted;
    } catch (error) {
      // A failed transaction refuses everything but its ROLLBACK, which must get through.
      if (wanted && sorted) throw error;
    }
  };
}
