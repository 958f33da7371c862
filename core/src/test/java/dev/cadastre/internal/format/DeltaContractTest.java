package dev.cadastre.internal.format;

import dev.cadastre.Settings;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.session.CatalogConfig;
import dev.cadastre.internal.storage.LakeFileIO;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.junit.jupiter.api.Nested;

class DeltaContractTest {
  static final String MAPPED_WITH_VECTORS =
      "'delta.columnMapping.mode' = 'id', 'delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '2'";

  @Nested
  class Plain extends Contract {
    @Override
    String clauses() {
      return "USING DELTA";
    }

    @Override
    Map<Feature, String> lacks() {
      Map<Feature, String> lacks = new HashMap<>(super.lacks());
      lacks.put(Feature.MASKS, "delta.enableDeletionVectors");
      return lacks;
    }
  }

  @Nested
  class MappedWithVectors extends Contract {
    @Override
    String clauses() {
      return "USING DELTA TBLPROPERTIES (" + MAPPED_WITH_VECTORS + ")";
    }
  }

  abstract static class Contract extends FormatContract {
    @Override
    Map<Feature, String> lacks() {
      return Map.of(
          Feature.EMPTY_PARTITIONS,
          "appear with their rows",
          Feature.REPARTITIONING,
          "partitioning is fixed",
          Feature.REFS,
          "no tags or branches");
    }

    @Override
    Edit noRetention() {
      return Edit.set("delta.deletedFileRetentionDuration", "interval 0 hours");
    }

    /** The storage fails from the moment that the commit exists. */
    @Override
    void loseTheAnswer(Consumer<LakeTable> commit) {
      Map<String, String> properties =
          new HashMap<>(CatalogConfig.local(lake.warehouse).properties());
      properties.put("io-impl", FailingAfterCommit.class.getName());
      properties.put("cadastre.state", lake.folder.resolve("state").toString());
      try (Workspace own = new Workspace(new Settings().catalog("failing", properties))) {
        commit.accept(
            own.warehouse()
                .load(own.warehouse().name(lake.warehouse.resolve("default/t").toString())));
      }
    }
  }

  /** Local files, whose listing fails once it would show a third commit. */
  public static final class FailingAfterCommit implements SupportsPrefixOperations {
    private static final long serialVersionUID = 1L;
    private final LakeFileIO real = new LakeFileIO();

    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
      if (Files.exists(Path.of(prefix, "00000000000000000002.json"))) {
        throw new UncheckedIOException(new IOException("Stale file handle"));
      }
      return real.listPrefix(prefix);
    }

    @Override
    public InputFile newInputFile(String path) {
      return real.newInputFile(path);
    }

    @Override
    public OutputFile newOutputFile(String path) {
      return real.newOutputFile(path);
    }

    @Override
    public void deleteFile(String path) {
      real.deleteFile(path);
    }

    @Override
    public void deletePrefix(String prefix) {
      real.deletePrefix(prefix);
    }
  }
}
