package dev.cadastre.internal.write;

import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Sizes;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.text.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The row groups of one write, before they are stitched into files.
 *
 * @param distribution the cuts that made them, or null if they lie in one file, as they came
 * @param scanned the checksum of the rows that went in
 */
record Pieces(Path folder, @Nullable Distribution distribution, Checksum scanned) {
  /** A file cannot be smaller than its largest row group. */
  private static final double TOO_LARGE = 1.5;

  private static final double TOO_SMALL = 1.0 / 3;

  /**
   * Better sizes, if these were far off. They come from the first rows, which may be null where the
   * later ones are wide, or the reverse.
   */
  Optional<Sizes> correction(Sizes planned, Target target) {
    if (target.rows() > 0) {
      return Optional.empty();
    }
    List<Path> files =
        Folders.children(folder).stream()
            .flatMap(
                child ->
                    Files.isDirectory(child) ? Folders.children(child).stream() : Stream.of(child))
            .toList();
    long bytes = files.stream().mapToLong(file -> file.toFile().length()).sum();
    Sizes measured = target.sizes((double) bytes / Math.max(1, scanned.rows()), scanned.rows());
    boolean cutTooFine =
        distribution != null
            && scanned.rows() > 2 * planned.fileRows()
            && planned.fileRows() < TOO_SMALL * measured.fileRows();
    // A small piece has no large row group, and its footer need not be read.
    List<ParquetFile.Group> large =
        files.stream()
            .filter(file -> cutTooFine || file.toFile().length() > TOO_LARGE * target.bytes())
            .flatMap(file -> ParquetFile.open(file).groups().stream())
            .filter(group -> group.rows() > 1)
            .toList();
    if (!cutTooFine
        && large.stream().noneMatch(group -> group.bytes() > TOO_LARGE * target.bytes())) {
      return Optional.empty();
    }
    double densest =
        large.stream().mapToDouble(group -> (double) group.bytes() / group.rows()).max().orElse(1);
    long groupRows = Math.max(1, (long) (target.bytes() / densest / 2));
    return Optional.of(new Sizes(measured.fileRows(), Math.min(groupRows, measured.blockRows())));
  }
}
