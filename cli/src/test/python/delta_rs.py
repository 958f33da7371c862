"""Writes or reads a Delta table with delta-rs."""

import datetime
import decimal
import os
import sys

import pyarrow as pa
import pyarrow.dataset as ds
from deltalake import DeltaTable, write_deltalake


def rows(first: int, count: int) -> pa.Table:
    ids = range(first, first + count)
    start = datetime.datetime(2026, 1, 1, tzinfo=datetime.timezone.utc)
    return pa.table(
        {
            "id": ids,
            "k": [i * 7919 % 1000 for i in ids],
            "p": ["plain" if i % 2 else "a b/c%+=" for i in ids],
            "real": [float("nan") if i == 7 else i / 7 for i in ids],
            "wide": pa.array([decimal.Decimal(10**19 + i) for i in ids], pa.decimal128(30, 0)),
            "instant": [start + datetime.timedelta(microseconds=i) for i in ids],
            "end": [datetime.datetime.max.replace(tzinfo=datetime.timezone.utc)] * count,
            "text": ["x" * 300 + str(i) for i in ids],
            "nested": [{"n": i} if i % 5 else None for i in ids],
        }
    )


def main(action: str, path: str, number: str) -> None:
    if action == "append":
        write_deltalake(path, rows(int(number), 1000), mode="append", partition_by=["p"])
        DeltaTable(path).create_checkpoint()
    table = DeltaTable(path)
    if action == "filter":
        moment = datetime.datetime(2026, 1, 1, tzinfo=datetime.timezone.utc)
        conditions = [("real", "<", 1e9), ("end", ">", moment), ("text", ">", "a")]
        print(*(table.to_pyarrow_table(filters=[each]).num_rows for each in conditions), flush=True)
        return
    if action == "tidy":
        table.optimize.compact()
        table.vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)
    dataset = table.to_pyarrow_dataset()
    ids = dataset.to_table()["id"].to_pylist()
    files = len(list(dataset.get_fragments(ds.field("k") == int(number))))
    print(f"rows={len(ids)} sum={sum(ids)} files={files}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
    # The native threads of delta-rs can abort the interpreter while it shuts down.
    os._exit(0)
