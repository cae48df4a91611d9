#!/usr/bin/env python3
"""Checks start-up, lookups, memory, scaling with data and cores, and the cost of the inspection functions. Linux only.

Exits 1 if a target is missed. Name the checks to run only those.
"""

import re
import statistics
import tempfile
from argparse import Namespace
from pathlib import Path

from jobs import NODE, query, source, statement
from race import SCAN_MB, TABLES
from tables import JAVA, make_table, parse_options, table_directory
from targets import finish, report
from timing import in_turns, measure, quietly, run_once

IDLE = query("SELECT 1")


def hashed(options: Namespace, table: str, function: str = "read_sstables", scale: str | None = None) -> str:
    root = make_table(table, scale or options.scale, options.seed)
    return statement("scan", source(root, table, function), root)


def changes(root: Path, table: str) -> str:
    """From the table's first file alone to all of them."""
    directory = table_directory(root, table)
    first = min(directory.glob("*-Data.db"))
    return statement("scan", f"sstable_changes('{first}', '{directory}', schema := '{root / table}.cql')", root)


def start_up(_: Namespace) -> None:
    tiny, duckdb = in_turns(query("FROM read_sstables('examples/shop/orders')"), [*NODE, "import '@duckdb/node-api'"], runs=15)
    report("a tiny table", tiny.seconds, "s")
    report("a tiny table, against importing DuckDB", tiny.seconds / duckdb.seconds, "x", 2)


def lookups(options: Namespace) -> None:
    def look_up(label: str, table: str, clause: str, most: float | None) -> None:
        root = make_table(table, options.scale, options.seed)
        run, idle = in_turns(query(f"FROM {source(root, table)} {clause}", "--stats"), IDLE, runs=15)
        read = int(re.findall(r"([\d,]+) bytes", run.messages)[0].replace(",", ""))
        stored = sum(file.stat().st_size for file in table_directory(root, table).iterdir())
        report(f"{label}, against SELECT 1", run.seconds / idle.seconds, "x", most)
        report(f"{label}, share of the bytes", 100 * read / stored, "%", most and 1)

    def answer(sql: str, table: str) -> str:
        rows = source(make_table(table, options.scale, options.seed), table)
        return run_once(query(sql.format(rows))).answer.strip('"')

    keys = answer("SELECT string_agg(id::VARCHAR) FROM {} USING SAMPLE 1000 ROWS (reservoir, 1)", "orders").split(",")
    owner = answer("SELECT owner FROM {} LIMIT 1", "timeline")
    look_up("one key of orders", "orders", f"WHERE id = '{keys[0]}'", 1.5)
    look_up("1,000 keys of orders", "orders", f"WHERE id IN {tuple(keys)}", None)
    look_up("LIMIT 10 of timeline", "timeline", "LIMIT 10", 1.5)
    look_up("100 rows inside timeline", "timeline", f"WHERE owner = {owner} AND seq BETWEEN 1000001 AND 1000100", 1.5)


def memory(options: Namespace) -> None:
    for function in ("read_sstables", "sstable_partition_stats", "sstable_cells"):
        report(f"peak of {function} on timeline", measure(query(hashed(options, "timeline", function))).peak_mb, "MB", SCAN_MB)
    root = make_table("timeline", options.scale, options.seed)
    report("peak of sstable_changes on timeline", measure(query(changes(root, "timeline"))).peak_mb, "MB", SCAN_MB)


def scaling(options: Namespace) -> None:
    for table in ("readings", "orders"):
        small, large = in_turns(
            query(hashed(options, table, scale=str(float(options.scale) / 10))), query(hashed(options, table))
        )
        report(f"{table}, ten times the data: time", large.seconds / small.seconds, "x", 11)
        report(f"{table}, ten times the data: memory", large.peak_mb / small.peak_mb, "x", 1.25)
    for table in TABLES:
        jobs = [["taskset", "-c", cores, *job] for cores in ("0", "0,1") for job in (query(hashed(options, table)), IDLE)]
        one, idle_on_one, two, idle = (run.seconds for run in in_turns(*jobs))
        report(f"{table}, two cores against one", (one - idle_on_one) / (two - idle), "x", least=1.8)


def js_thread(options: Namespace) -> None:
    for table in TABLES:
        share = float(run_once(["node", "bench/js-thread.js", hashed(options, table)]).answer)
        report(f"{table}, the JS thread's share of the CPU time", 100 * share, "%", 10)


def inspection(options: Namespace) -> None:
    for table in TABLES:
        root = make_table(table, options.scale, options.seed)
        count, stats = in_turns(
            query(statement("count", source(root, table), root)), query(hashed(options, table, "sstable_partition_stats"))
        )
        report(f"{table}, sstable_partition_stats against count(*)", stats.seconds / count.seconds, "x", 1.5)
    for table in ("orders", "profiles", "timeline"):
        root = make_table(table, options.scale, options.seed)
        first = min(table_directory(root, table).glob("*-Data.db"))
        old = statement("scan", f"read_sstables('{first}', schema := '{root / table}.cql')", root)
        before, after, both = in_turns(query(old), query(hashed(options, table)), query(changes(root, table)))
        report(f"{table}, sstable_changes against the two scans", both.seconds / (before.seconds + after.seconds), "x", 1.5)


def dump(options: Namespace) -> None:
    """Both go through every cell of the table's largest file. The tool's text is thrown away."""
    jobs = {
        "counted by status": "SELECT status, count(*) FROM {} GROUP BY ALL",
        "every column counted": "SELECT count(COLUMNS(*)) FROM {}",
        "every column hashed": statement("scan", "{}", Path()),
    }
    for table in TABLES:
        root = make_table(table, options.scale, options.seed)
        data = max(table_directory(root, table).glob("*-Data.db"), key=lambda file: file.stat().st_size)
        with tempfile.TemporaryDirectory() as work:
            settings = Path(work, "cassandra.yaml")
            settings.write_text("partitioner: Murmur3Partitioner\ncommitlog_sync: batch\nendpoint_snitch: SimpleSnitch\n")
            properties = [f"-Dcassandra.storagedir={work}", f"-Dcassandra.config=file://{settings}"]
            theirs = measure(quietly([*JAVA, "5.0.9", *properties, "org.apache.cassandra.tools.SSTableExport", str(data)]))
        cells = f"sstable_cells('{data}', schema := '{root / table}.cql')"
        count = run_once(query(statement("count", cells, root))).answer
        report(f"{table}, sstabledump of {int(count):,} cells", theirs.seconds, "s")
        for label, sql in jobs.items():
            ours, idle = in_turns(query(sql.format(cells)), IDLE)
            replay = ["node", "bench/replay.js", cells, count, sql.format("replay()")]
            least = idle.seconds + statistics.median(float(run_once(replay).answer) for _ in range(3))
            report(f"{table}, {label}: against sstabledump", theirs.seconds / ours.seconds, "x", least=20)
            report(f"{table}, {label}: with nothing to decode", theirs.seconds / least, "x")


CHECKS = {check.__name__: check for check in (start_up, lookups, memory, scaling, js_thread, inspection, dump)}

if __name__ == "__main__":
    parsed = parse_options(__doc__, list(CHECKS))
    for name in parsed.tables:
        CHECKS[name](parsed)
    finish()
