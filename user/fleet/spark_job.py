# SPDX-License-Identifier: MIT
"""Rank the slowest loads and functions of a fleet, from a folder of pmukit archives.

    spark-submit spark_job.py ARCHIVES OUT

The executors convert each archive to OUT/parquet/NAME.parquet. The rankings go to
OUT/slowest-loads.csv and OUT/slowest-functions.csv. Both folders, and the pmukit command, must have
the same path on every machine.
"""
import argparse
import csv
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple, Optional

from pyspark.sql import SparkSession

QUESTIONS = ("slowest-loads", "slowest-functions")


class Conversion(NamedTuple):
    archive: Path
    parquet: Optional[Path]  # None if it failed
    messages: str


def convert(pmukit: str, threads: str, folder: Path, archive: Path) -> Conversion:
    """Runs on an executor. pmukit renames a finished file into place, so a retry is safe."""
    parquet = folder / f"{archive.name}.parquet"
    result = subprocess.run(
        [pmukit, "export", str(archive), "--to", "parquet", "-o", str(parquet), "-j", threads],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )
    return Conversion(archive, None if result.returncode else parquet, result.stderr)


def hex_address(address: Optional[int]) -> Optional[str]:
    return None if address is None else hex(int(address))


def as_text(cell: object) -> object:
    """A name from a recording must not become a spreadsheet's formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell


def answer(spark: SparkSession, question: str, limit: int, folder: Path) -> None:
    ranking = spark.sql(Path(__file__).with_name(f"{question}.sql").read_text()).limit(limit)
    rows = [[as_text(cell) for cell in row] for row in ranking.collect()]
    with open(folder / f"{question}.csv", "w", encoding="utf-8", newline="") as out:
        csv.writer(out, lineterminator="\n").writerows([ranking.columns, *rows])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("archives", type=Path, help="a folder of archives or recordings")
    parser.add_argument("out", type=Path, help="the folder for the results")
    parser.add_argument("-n", "--limit", type=int, default=100, help="rows in a ranking (100)")
    parser.add_argument("--pmukit", default="pmukit", help="the command, on the executors")
    arguments = parser.parse_args()
    if not arguments.archives.is_dir():
        parser.error(f"{arguments.archives} is no folder")
    return arguments


def main() -> int:
    """Status 1 means that a ranking lacks at least one archive, or that there is none."""
    arguments = parse_arguments()
    archives = sorted(arguments.archives.resolve().glob("[!.]*"))
    if not archives:
        sys.exit(f"{arguments.archives} holds no archives")
    folder = arguments.out.resolve() / "parquet"
    folder.mkdir(parents=True, exist_ok=True)

    spark = SparkSession.builder.appName("pmukit").getOrCreate()
    threads = spark.sparkContext.getConf().get("spark.task.cpus", "1")
    tasks = spark.sparkContext.parallelize(archives, len(archives))
    conversions = tasks.map(partial(convert, arguments.pmukit, threads, folder)).collect()
    for conversion in conversions:
        for line in conversion.messages.splitlines():
            print(f"{conversion.archive.name!r}: {line}", file=sys.stderr)

    files = [str(conversion.parquet) for conversion in conversions if conversion.parquet]
    if not files:
        sys.exit("no archive could be converted")
    samples = spark.read.option("mergeSchema", True).parquet(*files)
    if "total_lat" not in samples.columns:
        sys.exit("no archive has latencies; record SPE, or samples with weights")
    samples.createTempView("samples")
    spark.udf.register("hex_address", hex_address)
    for question in QUESTIONS:
        answer(spark, question, arguments.limit, folder.parent)
    spark.stop()
    print(f"ranked {len(files)} of {len(archives)} archives", file=sys.stderr)
    return int(len(files) < len(archives))


if __name__ == "__main__":
    sys.exit(main())
