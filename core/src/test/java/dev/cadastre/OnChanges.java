package dev.cadastre;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Short ways to write change files, and to merge them into the table {@code t}. */
abstract class OnChanges extends OnLake {
  /** A time in 2023, to which the events' own are added. */
  static final long START = 1_700_000_000_000L;

  private int files;

  static MergeOptions byId() {
    return new MergeOptions("id");
  }

  static MergeOptions adding() {
    return byId().reading(new LoadOptions().addColumns(true));
  }

  /** Merges one file with these lines, in which a backquote stands for a double quote. */
  Report merge(MergeOptions options, String... lines) {
    return cadastre.merge("t", List.of(file("changes" + files++, lines)), options);
  }

  /** A file that was written long ago. */
  Path file(String name, String... lines) {
    Path file = lake.write(name, String.join("\n", lines).replace('`', '"') + "\n");
    file.toFile().setLastModified(1000);
    return file;
  }

  Report watch(MergeOptions options) {
    return cadastre.watch("t", lake.folder.resolve("in").toString(), options);
  }

  /** How many changes were applied, superseded, late, replayed and erased. */
  static List<Integer> fates(Report report) {
    return Stream.of("applied", "superseded", "late", "replayed", "erased")
        .map(fate -> (int) report.count("changes_" + fate))
        .toList();
  }

  static String event(String operation, String row, String source) {
    String image = operation.equals("d") ? "before" : "after";
    return "{`op`:`%s`,`%s`:{%s},`source`:{%s}}".formatted(operation, image, row, source);
  }

  /** The event with the time at which the connector sent it. */
  static String sent(long seconds, String event) {
    return "{`ts_ms`:" + (START + 1000 * seconds) + "," + event.substring(1);
  }

  static String postgres(Integer lsn, long seconds) {
    return "`connector`:`postgresql`,`db`:`shop`,`schema`:`public`,`table`:`clients`,`lsn`:%s,`ts_ms`:%s"
        .formatted(lsn, START + 1000 * seconds);
  }

  static String postgres(int lsn) {
    return postgres(lsn, lsn);
  }

  static String mysql(int server, int file, int pos, long seconds) {
    return "`connector`:`mysql`,`server_id`:%s,`file`:`log.%06d`,`pos`:%s,`row`:0,`ts_ms`:%s"
        .formatted(server, file, pos, START + 1000 * seconds);
  }

  static String row(int id, String value) {
    return "`id`:" + id + ",`v`:`" + value + "`";
  }

  /** The current rows, whichever contract the table is kept under. */
  List<String> current(MergeOptions.Contract contract) {
    return lake.rows(
        switch (contract) {
          case LATEST -> "SELECT id, v FROM t ORDER BY id";
          case SCD2 -> "SELECT id, v FROM t WHERE is_current ORDER BY id";
          case APPEND_ONLY -> "SELECT id, v FROM t_latest ORDER BY id";
        });
  }
}
