package dev.cadastre.internal.workload;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.layout.Filter;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a query asks of one table.
 *
 * @param columns the ids of the columns that it reads
 * @param unused why some of its conditions cannot skip files
 */
public record ScanFilter(Filter filter, Set<Integer> columns, List<String> unused) {
  /** What two scans of one table need together. */
  public ScanFilter or(ScanFilter other) {
    return new ScanFilter(
        Filter.or(List.of(filter, other.filter)),
        Stream.concat(columns.stream(), other.columns.stream()).collect(toSet()),
        Stream.concat(unused.stream(), other.unused.stream()).distinct().toList());
  }
}
