package dev.cadastre.internal.optimize;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.ColumnSizes;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.layout.learn.Preview;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.parquet.FooterSizes;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.scan.Blocks;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.workload.Workload;
import dev.cadastre.internal.write.TrialWriter;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;

/**
 * Measures a real table. How well rows compress depends on their neighbours in ways that no sample
 * shows, so some of a layout's row groups are really written, and thrown away.
 */
public final class TableGauge implements Gauge {
  /** Groups differ, so at least 8 are written, and more if they are small. */
  private static final int FEWEST_GROUPS = 8;

  private static final int MOST_GROUPS = 64;
  private static final long TRIAL_ROWS = 250_000;
  private static final long MOST_BYTES_READ = 512L << 20;

  private final LakeTable table;
  private final List<TableFile> files;
  private final Blocks blocks;

  public TableGauge(LakeTable table, List<TableFile> files) {

    this.table = table;
    this.files = files;
    this.blocks = Blocks.of(table, files);
  }

  @Override
  public Share now(Workload queries) {
    return blocks.share(queries.exactly(table.spec()));
  }

  @Override
  public ColumnSizes sizes() {
    return blocks.sizes();
  }

  @Override
  public long files() {
    return files.size();
  }

  @Override
  public ColumnSizes after(Sample sample, PartitionSpec spec, Choice choice) {
    long bytes = Math.max(1, TableFile.bytes(files));
    List<TableFile> read =
        TableSample.spread(
            files, (int) Math.max(1, files.size() * Math.min(bytes, MOST_BYTES_READ) / bytes));
    double share = (double) Math.max(1, TableFile.bytes(read)) / bytes;
    Set<Integer> columns = new LinkedHashSet<>(choice.layout().columns());
    spec.fields().forEach(field -> columns.add(field.sourceId()));
    long fitting = TRIAL_ROWS * choice.routing().tree().leaves() / Math.max(1, sample.rows());
    int count = (int) Math.max(FEWEST_GROUPS, Math.min(MOST_GROUPS, fitting));
    // From a tenth of the files, it takes ten neighbouring groups to fill one.
    List<Preview.Group> groups =
        Preview.groups(sample, choice.routing(), columns, count, (int) Math.round(1 / share));
    if (groups.isEmpty()) {
      return sizes();
    }
    long rows =
        (long) Math.ceil(share * groups.stream().mapToLong(Preview.Group::rows).max().orElse(1));
    Schema schema = table.schema();
    Duck duck = table.host().duck();
    return duck.scoped(
        () -> {
          List<ParquetFile> written =
              new TrialWriter(duck, schema, new Props(table.properties()).encoding(schema))
                  .write(
                      table.scan(read, schema.columns(), Filter.all()),
                      groups.stream().map(Preview.Group::box).toList(),
                      rows,
                      choice.layout());
          return written.isEmpty() ? sizes() : mean(written, groups.size() == count);
        });
  }

  /** Groups were picked in proportion to their rows, so each pick counts the same. */
  private ColumnSizes mean(List<ParquetFile> written, boolean eachPickedOnce) {
    if (!eachPickedOnce) {
      return FooterSizes.of(written, table.schema(), ParquetFile.NO_NAMES);
    }
    return ColumnSizes.mean(
        written.stream()
            .map(file -> FooterSizes.of(List.of(file), table.schema(), ParquetFile.NO_NAMES))
            .toList());
  }
}
