package dev.cadastre.internal.format;

import static java.util.stream.Collectors.toMap;

import dev.cadastre.Settings;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Folders;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Nested;

class HiveContractTest {
  @Nested
  class Parquet extends Contract {
    @Override
    String clauses() {
      return "STORED AS PARQUET";
    }
  }

  @Nested
  class Buckets extends Contract {
    @Override
    String clauses() {
      return "CLUSTERED BY (v) INTO 1 BUCKETS STORED AS PARQUET";
    }
  }

  @Nested
  class Text extends Contract {
    @Override
    String clauses() {
      return "STORED AS TEXTFILE";
    }
  }

  abstract static class Contract extends FormatContract {
    @Override
    Map<Feature, String> lacks() {
      return EnumSet.complementOf(EnumSet.of(Feature.EMPTY_PARTITIONS)).stream()
          .collect(toMap(feature -> feature, feature -> "needs an Iceberg table"));
    }

    /** A folder in the place of the write's last file stops it after its journal is stored. */
    @Override
    void loseTheAnswer(Consumer<LakeTable> commit) {
      Path last = lake.warehouse.resolve("default/t/.cadastre/generation");
      Folders.delete(last);
      Folders.create(last);
      try (Workspace own = new Workspace(new Settings().warehouse(lake.warehouse))) {
        commit.accept(own.warehouse().load(own.warehouse().name("t")));
      }
      Folders.delete(last);
    }
  }
}
