package dev.cadastre.internal.workload;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Values;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.scan.Blocks;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The table as it is today, which a log is read against. Each thing is fetched when first needed.
 */
final class Present {
  private static final int SAMPLED_ROWS = 4096;
  private static final int LOOK_UPS = 32;

  /** An order is worth keeping if look-ups read less than this share of the table by it. */
  private static final double ORDERED = 0.6;

  private final LakeTable table;
  private final List<TableFile> files;
  private final Map<Integer, List<Object>> values = new HashMap<>();
  private final Map<Integer, Boolean> ordered = new HashMap<>();
  private @Nullable Blocks blocks;

  Present(LakeTable table, List<TableFile> files) {

    this.table = table;
    this.files = files;
  }

  LakeTable table() {
    return table;
  }

  long bytes() {
    return TableFile.bytes(files);
  }

  Blocks blocks() {
    if (blocks == null) {
      blocks = Blocks.of(table, files);
    }
    return blocks;
  }

  /** A sample of a column's values, without nulls. */
  List<Object> sortedValues(int column) {
    return values.computeIfAbsent(
        column,
        id -> {
          Sample sample = TableSample.draw(table, files, List.of(id), SAMPLED_ROWS);
          return sample.has(id)
              ? sample.values(id).stream()
                  .<Object>flatMap(Stream::ofNullable)
                  .sorted(Values::compare)
                  .toList()
              : List.of();
        });
  }

  /** Whether today's files or row groups let a condition on this column skip much. */
  boolean isOrderedBy(int column) {
    return ordered.computeIfAbsent(
        column,
        id -> {
          if (!Fields.isKey(table.schema(), id) || files.isEmpty()) {
            return false;
          }
          List<Query> lookUps =
              TableSample.spread(sortedValues(id), LOOK_UPS).stream()
                  .map(value -> new Query(Filter.equalTo(id, value), 1))
                  .toList();
          return blocks().share(lookUps).rowGroups() < ORDERED;
        });
  }
}
