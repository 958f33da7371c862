package dev.cadastre.internal.advise.dialect;

import dev.cadastre.AdviseOptions;
import dev.cadastre.internal.layout.Layout;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.PartitionSpec;

/** What one system can make of a table by itself, and how it is told to. */
public interface SystemDialect {
  /** How far a system's order reaches. */
  enum Reach {
    /** Each file of a partition holds its own range of the keys. */
    FILES,
    /** A partition is one file, in order. */
    ROW_GROUPS,
    /** Each file is in order, but may hold any key. */
    EACH_FILE
  }

  /** Statements in the order that they are run, and what their user must know. */
  record Script(List<String> statements, List<String> notes) {
    static Script impossible(String why) {
      return new Script(List.of(), List.of(why));
    }
  }

  static SystemDialect of(AdviseOptions.Dialect dialect, Subject table) {
    return switch (dialect) {
      case SPARK -> new SparkDialect(table);
      case TRINO -> new TrinoDialect(table);
      case DELTA -> new DeltaDialect(table);
      case HIVE -> new HiveDialect(table);
      case HUDI -> new HudiDialect(table);
    };
  }

  /** As much of the advised partitioning as it can have. */
  PartitionSpec partitions(PartitionSpec advised);

  /** Its curve for a table with these partitions, if it has one. */
  Optional<Layout.Strategy> curve(PartitionSpec spec);

  /** Whether it can order by a column in this way. */
  boolean takes(Layout.Strategy strategy, int column);

  default int mostKeys(Layout.Strategy strategy) {
    return Integer.MAX_VALUE;
  }

  default Reach reach() {
    return Reach.FILES;
  }

  /** For a design within these limits, which has so many partitions. */
  Script script(PartitionSpec spec, Layout layout, long partitions);
}
