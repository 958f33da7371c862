package dev.cadastre.internal.table;

import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.state.Placement;
import dev.cadastre.internal.write.Arrangement;
import dev.cadastre.internal.write.WrittenFile;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.parquet.format.SchemaElement;

/** What a format asks of {@link TableWriter}. */
public interface FileSpec {
  /** Those of some rows' columns that a file stores. */
  default Schema columns(Schema rows) {
    return rows;
  }

  Encoding encoding();

  /** What turns the name and the field id of each column into those that the format stores. */
  default Optional<Consumer<SchemaElement>> labels() {
    return Optional.empty();
  }

  /** How rows are parted inside a partition. It refuses rows that the format cannot hold. */
  default Arrangement arrange(Rows rows, Arrangement wanted) {
    return wanted;
  }

  /** Into how many parts {@link #arrange} may cut a partition. */
  default int buckets() {
    return 1;
  }

  /** Where a file goes before the commit. Its own path leaves it for the commit to move. */
  String location(WrittenFile file, Partition partition, Placement placement);

  /**
   * The file as a commit will add it.
   *
   * @param layout the order of its rows
   * @param names how it holds the columns, if it has no field ids
   */
  TableFile describe(
      WrittenFile file, String location, Partition partition, Layout layout, NameMapping names);
}
