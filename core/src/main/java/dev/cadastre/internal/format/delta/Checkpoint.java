package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes classic checkpoints, which every table allows. */
final class Checkpoint {
  private static final Logger LOG = LoggerFactory.getLogger(Checkpoint.class);
  private static final String TEXTS = "MAP(VARCHAR, VARCHAR)";
  private static final String FILE =
      "path VARCHAR, partitionValues %1$s, size BIGINT, dataChange BOOLEAN, tags %1$s, deletionVector STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, \"offset\" INTEGER, sizeInBytes INTEGER, cardinality BIGINT), baseRowId BIGINT, defaultRowCommitVersion BIGINT"
          .formatted(TEXTS);
  private static final String COLUMNS =
      """
  {'txn': 'STRUCT(appId VARCHAR, version BIGINT, lastUpdated BIGINT)',
   'add': 'STRUCT(%1$s, modificationTime BIGINT, stats VARCHAR, clusteringProvider VARCHAR)',
   'remove': 'STRUCT(%1$s, deletionTimestamp BIGINT, extendedFileMetadata BOOLEAN)',
   'metaData': 'STRUCT(id VARCHAR, name VARCHAR, description VARCHAR,
     format STRUCT(provider VARCHAR, options %2$s), schemaString VARCHAR,
     partitionColumns VARCHAR[], configuration %2$s, createdTime BIGINT)',
   'protocol': 'STRUCT(minReaderVersion INTEGER, minWriterVersion INTEGER,
     readerFeatures VARCHAR[], writerFeatures VARCHAR[])',
   'domainMetadata': 'STRUCT(domain VARCHAR, configuration VARCHAR, removed BOOLEAN)'}"""
          .formatted(FILE, TEXTS);

  private Checkpoint() {}

  /** The commit has landed, and stays valid without a checkpoint. */
  static void afterCommit(DeltaTable table) {
    try {
      if (table.state().number() > 0
          && table.state().number() % interval(table) == 0
          && isPossible(table)) {
        write(table);
      }
    } catch (RuntimeException e) {
      LOG.warn("Wrote no checkpoint of table {}", table.name(), e);
    }
  }

  static boolean isDue(DeltaTable table) {
    long version = table.state().number();
    return version - Math.max(0, table.place().list().checkpointFor(version)) >= interval(table)
        && isPossible(table);
  }

  /**
   * Statistics are written only as JSON, so a table that keeps them as structs is left to its own
   * engine.
   */
  private static boolean isPossible(DeltaTable table) {
    return !"false".equalsIgnoreCase(table.properties().get("delta.checkpoint.writeStatsAsJson"))
        && !table.protocol().isOn("delta.checkpoint.writeStatsAsStruct")
        && table.state().live().values().stream()
            .noneMatch(file -> file.json().contains("\"stats_parsed\":"));
  }

  private static long interval(DeltaTable table) {
    return Math.max(1, table.props().number("delta.checkpointInterval", 10));
  }

  static void write(DeltaTable table) {
    Duck duck = table.host().duck();
    long version = table.state().number();
    Duck.Scope scope = duck.scope();
    try (scope) {
      Path folder = duck.newFolder("checkpoint");
      Path lines = folder.resolve("actions.json");
      Path parquet = folder.resolve("checkpoint.parquet");
      long count = 0;
      try (Writer out = Files.newBufferedWriter(lines)) {
        for (Iterator<JsonNode> actions = actions(table).iterator(); actions.hasNext(); count++) {
          out.append(Actions.text(actions.next())).append('\n');
        }
      }
      duck.execute(
          "COPY (FROM read_json(%s, format = 'newline_delimited', columns = %s, hive_partitioning = false)) TO %s (FORMAT parquet, COMPRESSION snappy)"
              .formatted(Sql.path(lines), COLUMNS, Sql.string(parquet.toString())));
      if (ParquetFile.open(parquet).rows() != count) {
        throw failure("The checkpoint of '" + table.name() + "' lost actions, and was not stored.");
      }
      if (table
          .storage()
          .createIfAbsent(
              DeltaLog.location(table.location(), version, "checkpoint.parquet"),
              Files.readAllBytes(parquet))) {
        point(table, Actions.text(Actions.object().put("version", version).put("size", count)));
      }
    } catch (IOException e) {
      throw failure("Cannot write a checkpoint of " + table.name(), e);
    }
  }

  private static Stream<JsonNode> actions(DeltaTable table) {
    DeltaState state = table.state();
    long cutoff = table.host().clock().millis() - Vacuum.retention(table).toMillis();
    return Stream.of(
            Stream.of(
                Actions.of("protocol", state.protocol()), Actions.of("metaData", state.metadata())),
            state.transactions().values().stream().map(action -> Actions.of("txn", action)),
            state.domains().values().stream().map(action -> Actions.of("domainMetadata", action)),
            state.live().values().stream()
                .map(file -> Actions.of("add", file.action().put("dataChange", false))),
            state.tombstones().stream()
                .map(LoggedFile::action)
                .filter(remove -> remove.path("deletionTimestamp").asLong() > cutoff)
                .map(remove -> Actions.of("remove", remove.put("dataChange", false))))
        .flatMap(some -> some);
  }

  private static void point(DeltaTable table, String hint) throws IOException {
    String location = table.location() + "/" + DeltaLog.FOLDER + "/_last_checkpoint";
    if (Locations.isLocal(location)) {
      Path file = Locations.path(location);
      // Hadoop would check the new content against the checksum that it left of the old.
      Folders.delete(file.resolveSibling("._last_checkpoint.crc"));
      Folders.replace(file, hint);
      return;
    }
    try (OutputStream out = table.storage().io().newOutputFile(location).createOrOverwrite()) {
      out.write(hint.getBytes(UTF_8));
    }
  }
}
