package dev.cadastre.spark;

import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.Table;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.MapValue;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;

/** Delta Kernel as a reader that shares no code with Spark's or with Cadastre's. */
final class KernelReader {
  private KernelReader() {}

  /** The table's rows, handed to Spark only so that it spells them as it does its own. */
  static Dataset<Row> read(String path, SparkSession spark) {
    Engine engine = DefaultEngine.create(new Configuration());
    Snapshot snapshot = Table.forPath(engine, path).getLatestSnapshot(engine);
    Scan scan = snapshot.getScanBuilder().build();
    var state = scan.getScanState(engine);
    List<Row> rows = new ArrayList<>();
    try {
      for (var file :
          scan.getScanFiles(engine).flatMap(FilteredColumnarBatch::getRows).toInMemoryList()) {
        var stored =
            engine
                .getParquetHandler()
                .readParquetFiles(
                    Utils.singletonCloseableIterator(InternalScanFileUtils.getAddFileStatus(file)),
                    ScanStateRow.getPhysicalDataReadSchema(state),
                    Optional.empty())
                .map(FileReadResult::getData);
        Scan.transformPhysicalData(engine, state, file, stored)
            .toInMemoryList()
            .forEach(batch -> rows.addAll(selected(batch)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return spark.createDataFrame(
        rows,
        (org.apache.spark.sql.types.StructType)
            org.apache.spark.sql.types.DataType.fromJson(snapshot.getSchema().toJson()));
  }

  private static List<Row> selected(FilteredColumnarBatch batch) {
    ColumnarBatch data = batch.getData();
    return IntStream.range(0, data.getSize())
        .filter(
            row ->
                batch
                    .getSelectionVector()
                    .map(kept -> !kept.isNullAt(row) && kept.getBoolean(row))
                    .orElse(true))
        .mapToObj(row -> struct(data.getSchema(), data::getColumnVector, row))
        .toList();
  }

  private static Row struct(StructType type, IntFunction<ColumnVector> fields, int row) {
    return RowFactory.create(
        IntStream.range(0, type.length())
            .mapToObj(field -> value(fields.apply(field), row))
            .toArray());
  }

  private static List<Object> values(ColumnVector column, int size) {
    return IntStream.range(0, size).mapToObj(row -> value(column, row)).toList();
  }

  private static Object value(ColumnVector column, int row) {
    DataType type = column.getDataType();
    if (column.isNullAt(row)) {
      return null;
    } else if (type instanceof StructType fields) {
      return struct(fields, column::getChild, row);
    } else if (type instanceof ArrayType) {
      return values(column.getArray(row).getElements(), column.getArray(row).getSize());
    } else if (type instanceof MapType) {
      MapValue entries = column.getMap(row);
      Map<Object, Object> map = new LinkedHashMap<>();
      for (int entry = 0; entry < entries.getSize(); entry++) {
        map.put(value(entries.getKeys(), entry), value(entries.getValues(), entry));
      }
      return map;
    } else if (type instanceof DecimalType) {
      return column.getDecimal(row);
    }
    return switch (type.toString()) {
      case "boolean" -> column.getBoolean(row);
      case "byte" -> column.getByte(row);
      case "short" -> column.getShort(row);
      case "integer" -> column.getInt(row);
      case "long" -> column.getLong(row);
      case "float" -> column.getFloat(row);
      case "double" -> column.getDouble(row);
      case "string" -> column.getString(row);
      case "binary" -> column.getBinary(row);
      case "date" -> LocalDate.ofEpochDay(column.getInt(row));
      case "timestamp" -> Instant.EPOCH.plus(column.getLong(row), ChronoUnit.MICROS);
      case "timestamp_ntz" ->
          LocalDate.EPOCH.atStartOfDay().plus(column.getLong(row), ChronoUnit.MICROS);
      default -> throw new IllegalArgumentException("No test has the type " + type);
    };
  }
}
