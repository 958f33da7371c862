package dev.cadastre;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.session.CatalogConfig;
import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types.NestedField;

/** A real warehouse in a temporary folder, with short ways to use it. */
public final class Lake implements AutoCloseable {
  public final Path folder;
  public final Path warehouse;
  public final List<String> notices = new CopyOnWriteArrayList<>();
  public final Cadastre cadastre;

  /** Runs as each step begins, which lets a test put another writer between plan and commit. */
  public volatile Consumer<String> onStep = step -> {};

  private volatile String awaited;

  public Lake(Path folder) {
    this(folder, new Settings().warehouse(folder.resolve("warehouse")));
  }

  public Lake(Path folder, Settings settings) {
    this.folder = folder;
    this.warehouse = settings.warehouse();
    Listener listener =
        new Listener() {
          @Override
          public void notice(String message) {
            notices.add(message);
          }

          @Override
          public void progress(String step, double done) {
            onStep.accept(step);
          }
        };
    this.cadastre =
        Cadastre.open(
            settings
                .memory(settings.memory() == 0 ? 1L << 30 : settings.memory())
                .listener(listener));
  }

  /** Runs statements, and returns the last one's report if it has one. */
  public Report run(String script, Object... values) {
    Report report = null;
    for (String statement :
        Cadastre.split(values.length == 0 ? script : script.formatted(values))) {
      try (Result result = cadastre.sql(statement)) {
        report = result.report().orElse(null);
      }
    }
    return report;
  }

  /** Each row as its values with spaces between them. */
  public List<String> rows(String query, Object... values) {
    return cadastre.sql(values.length == 0 ? query : query.formatted(values)).toList().stream()
        .map(
            row ->
                row.stream()
                    .map(
                        value ->
                            value instanceof byte[] bytes
                                ? HexFormat.of().formatHex(bytes)
                                : String.valueOf(value))
                    .collect(joining(" ")))
        .toList();
  }

  public String value(String query, Object... values) {
    return rows(query, values).get(0);
  }

  public Report explain(String query) {
    return cadastre.explain(query).list("tables").get(0);
  }

  public long filesRead(String query) {
    return explain(query).count("files_read");
  }

  public List<String> files(String table) {
    return cadastre.files(table);
  }

  /**
   * For each file, its values of an expression in their stored order; the files in order of those.
   */
  public List<String> byFile(String table, String expression) {
    return files(table).stream()
        .map(
            file ->
                String.join(
                    ",",
                    rows(
                        "SELECT "
                            + expression
                            + " FROM read_parquet("
                            + Sql.path(Path.of(file))
                            + ", hive_partitioning = false)")))
        .sorted()
        .toList();
  }

  public Path write(String name, String text) {
    return write(name, text.getBytes(UTF_8));
  }

  public Path write(String name, byte[] bytes) {
    try {
      Files.createDirectories(folder.resolve(name).getParent());
      return Files.write(folder.resolve(name), bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Path parquet(String name, String query) {
    Path file = write(name, "");
    run("COPY (" + query + ") TO " + Sql.string(file.toString()) + " (FORMAT parquet)");
    return file;
  }

  /**
   * Lets another writer act once, when a step with this beginning starts. Closing the lake fails if
   * it has not, since the test then raced nothing.
   */
  public void interfere(String step, Consumer<Lake> rival) {
    assertRaced();
    awaited = step;
    onStep =
        started -> {
          if (started.startsWith(step)) {
            onStep = later -> {};
            try (Lake other = new Lake(folder)) {
              rival.accept(other);
            }
            awaited = null;
          }
        };
  }

  /** The table through Iceberg's own API. */
  public Table iceberg(String table) {
    return CatalogConfig.local(warehouse).open().loadTable(TableIdentifier.of("default", table));
  }

  /**
   * Commits an equality delete of one value of an unpartitioned table's first column, as Flink
   * does.
   */
  public void deleteByEquality(String name, long id) {
    Table table = iceberg(name);
    NestedField key = table.schema().columns().get(0);
    Path file =
        write(
            warehouse
                .resolve("default/" + name + "/data/" + UUID.randomUUID() + ".parquet")
                .toString(),
            "");
    run(
        "COPY (SELECT %s::%s AS %s) TO '%s' (FIELD_IDS {%3$s: %s})",
        id, DuckTypes.sql(key.type()), key.name(), file, key.fieldId());
    DeleteFile delete =
        FileMetadata.deleteFileBuilder(table.spec())
            .ofEqualityDeletes(key.fieldId())
            .withPath(file.toString())
            .withFileSizeInBytes(file.toFile().length())
            .withRecordCount(1)
            .build();
    table.newRowDelta().addDeletes(delete).commit();
  }

  /** Makes every file under the lake's folder older by the same time. */
  public void age(Duration time) {
    for (Path file : filesUnder(folder)) {
      file.toFile().setLastModified(file.toFile().lastModified() - time.toMillis());
    }
  }

  public static List<Path> filesUnder(Path root) {
    try (Stream<Path> all = Files.exists(root) ? Files.walk(root) : Stream.empty()) {
      return all.filter(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A checksum of each file under a folder. */
  public static Map<Path, Long> contents(Path root) {
    return filesUnder(root).stream().collect(toMap(file -> file, Lake::checksum));
  }

  public static long checksum(Path file) {
    try {
      CRC32 sum = new CRC32();
      sum.update(Files.readAllBytes(file));
      return sum.getValue();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Copies a file, or a folder's files. */
  public static Path copy(Path from, Path to) {
    try {
      for (Path file : filesUnder(from)) {
        Path target = to.resolve(from.relativize(file));
        Files.createDirectories(target.getParent());
        Files.copy(file, target, StandardCopyOption.REPLACE_EXISTING);
      }
      return to;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Runs a statement, and then takes the catalog back, as if it was killed just before it landed.
   */
  public void killBeforeLanding(String statement) {
    killBeforeLanding(() -> run(statement));
  }

  public void killBeforeLanding(Runnable work) {
    Path saved = copy(warehouse.resolve("catalog.db"), folder.resolve("catalog.saved"));
    work.run();
    try {
      Files.write(warehouse.resolve("catalog.db"), Files.readAllBytes(saved));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Gives another table's present version a name in this warehouse, which forks it. */
  public void register(String name, Table table) {
    String metadata = ((HasTableOperations) table).operations().current().metadataFileLocation();
    CatalogConfig.local(warehouse)
        .open()
        .registerTable(TableIdentifier.of("default", name), metadata);
  }

  public long snapshots(String table) {
    return rows("DESCRIBE HISTORY " + table).size();
  }

  /** Checks that a statement is refused as the user's mistake, with these words. */
  public void refuses(String statement, String... words) {
    refuses(() -> rows(statement), words);
  }

  public static void refuses(Runnable work, String... words) {
    assertThatThrownBy(work::run)
        .hasMessageContainingAll(words)
        .isInstanceOfSatisfying(
            CadastreException.class,
            e -> assertThat(e.kind()).isEqualTo(CadastreException.Kind.BAD_INPUT));
  }

  @Override
  public void close() {
    cadastre.close();
    assertRaced();
  }

  private void assertRaced() {
    assertThat(awaited).as("the step at which a rival was to act").isNull();
  }
}
