package dev.cadastre.internal.optimize;

import static java.util.stream.Collectors.groupingBy;

import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.Placement;
import dev.cadastre.internal.table.state.StoredLayout;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Files of one write, which do not overlap each other.
 *
 * @param size their size, in files of the target size
 * @param placed whether the table's present layout made them
 */
record Run(List<TableFile> files, double size, boolean placed) {
  /** Runs smaller than this, such as 1 MB of 256, all count as the lowest tier. */
  private static final double LOWEST_TIER = 1 / 256.0;

  /**
   * The runs among some files, the smallest first. A file that the layout did not make is a run by
   * itself.
   */
  static List<Run> of(
      List<TableFile> files,
      StoredLayout stored,
      Function<TableFile, Optional<Placement>> placement) {
    Map<String, List<TableFile>> byRun =
        files.stream()
            .collect(
                groupingBy(
                    file -> placement.apply(file).map(Placement::run).orElse(file.location()),
                    LinkedHashMap::new,
                    Collectors.toList()));
    return byRun.values().stream()
        .map(
            run ->
                new Run(run, size(run, stored.target()), placement.apply(run.get(0)).isPresent()))
        .sorted(Comparator.comparingDouble(Run::size))
        .toList();
  }

  static double size(List<TableFile> files, Target target) {
    return target.filled(TableFile.bytes(files), TableFile.rows(files));
  }

  /** The files of some runs, oldest first, which keeps rows that arrived together together. */
  static List<TableFile> files(List<Run> runs) {
    return runs.stream()
        .flatMap(run -> run.files().stream())
        .sorted(Comparator.comparingLong(TableFile::sequence))
        .toList();
  }

  /**
   * The smallest runs, if there are enough of similar size. No run is then over half of the result,
   * so each merge at least doubles a row's run, and a row is rewritten only a few times.
   */
  static List<Run> tier(List<Run> smallestFirst, int fewest) {
    int count = 0;
    double sum = 0;
    for (int i = 0; i < smallestFirst.size(); i++) {
      double size = Math.max(LOWEST_TIER, smallestFirst.get(i).size());
      sum += size;
      count = i + 1 >= fewest && size <= sum / 2 ? i + 1 : count;
    }
    return smallestFirst.subList(0, count);
  }
}
