"""Reads a table with PyIceberg, and prints its rows, those a filter matches, and the files planned."""

import sys

from pyiceberg.catalog import load_catalog


def main(catalog: str, uri: str, endpoint: str, secret: str, name: str, row_filter: str) -> None:
    storage = {
        "s3.endpoint": endpoint,
        "s3.region": "us-east-1",
        "s3.resolve-region": "false",
        "s3.access-key-id": "test-key",
        "s3.secret-access-key": secret,
    }
    table = load_catalog(catalog, uri=uri, **storage).load_table(name)
    scan = table.scan(row_filter=row_filter)
    rows, matching = len(table.scan().to_arrow()), len(scan.to_arrow())
    print(f"rows={rows} matching={matching} files={len(list(scan.plan_files()))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
