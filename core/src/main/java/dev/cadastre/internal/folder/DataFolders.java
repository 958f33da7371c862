package dev.cadastre.internal.folder;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Lists the data files of a plain folder. A folder that belongs to a table format is refused: it
 * keeps files that are no longer part of the table, and a listing would read them as live.
 */
public final class DataFolders {
  private static final Pattern ACID =
      Pattern.compile("(delete_)?delta_\\d{7,}_\\d{7,}.*|base_\\d{7,}(_v\\d+)?|_orc_acid_version");

  /** A data file, with its size in bytes. */
  public record Entry(Path path, long size) {}

  private DataFolders() {}

  /** The files at any depth, in order of path, without hidden ones such as {@code _SUCCESS}. */
  public static List<Entry> files(Path folder) {
    return files(folder, subfolder -> true);
  }

  /** The same, looking only into the subfolders that {@code enter} accepts. */
  public static List<Entry> files(Path folder, Predicate<Path> enter) {
    List<Entry> files = new ArrayList<>();
    try {
      if (Files.isRegularFile(folder)) {
        return List.of(new Entry(folder, Files.size(folder)));
      }
      refuseEnclosingTable(folder.toRealPath());
      collect(folder, enter, files);
    } catch (IOException e) {
      throw CadastreException.failure("Cannot list the folder " + folder, e);
    }
    return files;
  }

  /** Refuses a folder that is a table's or lies in one, without listing it. */
  public static void refuseTable(Path folder) {
    try {
      if (Files.isDirectory(folder)) {
        refuseEnclosingTable(folder.toRealPath().resolve("data"));
      }
    } catch (IOException e) {
      throw CadastreException.failure("Cannot list the folder " + folder, e);
    }
  }

  private static void collect(Path folder, Predicate<Path> enter, List<Entry> files)
      throws IOException {
    List<Path> children = children(folder);
    for (Path child : children) {
      refuseMarker(folder, child);
    }
    for (Path child : children) {
      if (!HivePaths.isHidden(child.getFileName().toString())) {
        BasicFileAttributes attributes = Files.readAttributes(child, BasicFileAttributes.class);
        if (!attributes.isDirectory()) {
          files.add(new Entry(child, attributes.size()));
        } else if (enter.test(child)) {
          collect(child, enter, files);
        }
      }
    }
  }

  /** A partition's folder, or Iceberg's {@code data}, holds dead files as its table does. */
  private static void refuseEnclosingTable(Path folder) throws IOException {
    for (Path inner = folder; inner.getParent() != null; inner = inner.getParent()) {
      Path outer = inner.getParent();
      refuseMarker(outer, inner);
      refuseMarker(outer, outer.resolve("_delta_log"));
      refuseMarker(outer, outer.resolve(".hoodie"));
      if (inner.endsWith("data")) {
        refuseMarker(outer, outer.resolve("metadata"));
      }
    }
  }

  private static void refuseMarker(Path folder, Path child) throws IOException {
    String name = child.getFileName().toString();
    String format = null;
    if (name.equals("_delta_log") && Files.isDirectory(child)) {
      format = "a Delta Lake";
    } else if (name.equals(".hoodie") && Files.isDirectory(child)) {
      format = "a Hudi";
    } else if (name.equals("metadata") && holdsIcebergMetadata(child)) {
      format = "an Iceberg";
    } else if (ACID.matcher(name).matches()) {
      format = "a Hive ACID";
    }
    if (format != null) {
      throw CadastreException.badInput(
          "%s is %s table (it holds %s), so it may keep deleted rows that would be read as live."
                  .formatted(folder, format, name)
              + (name.equals("metadata")
                  ? " Use the table through its catalog instead."
                  : " Export its rows to plain Parquet files with its own engine first."));
    }
  }

  private static boolean holdsIcebergMetadata(Path folder) throws IOException {
    return Files.isDirectory(folder)
        && children(folder).stream().anyMatch(file -> file.toString().contains(".metadata.json"));
  }

  private static List<Path> children(Path folder) throws IOException {
    try (Stream<Path> children = Files.list(folder)) {
      return children.sorted().toList();
    }
  }

  /** The data files that are not empty, of which there must be one. */
  public static List<Path> filled(Path root) {
    List<Path> files =
        files(root).stream().filter(entry -> entry.size() > 0).map(Entry::path).toList();
    if (files.isEmpty()) {
      throw badInput(root + " holds no data file.");
    }
    return files;
  }
}
