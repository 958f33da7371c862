package dev.cadastre.internal.layout;

import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Where the rows of one write go. Each leaf of {@code tree} becomes a row group, and {@code files}
 * take the leaves from left to right.
 */
public record Routing(Node tree, List<PlannedFile> files) implements Serializable {
  /**
   * One file to write.
   *
   * @param region a region of the layout's stored tree that is certain to hold all its rows
   * @param blocks how many consecutive leaves it takes
   */
  public record PlannedFile(String region, int blocks) implements Serializable {}

  /** For each leaf, from the left, the place of its file. */
  public int[] fileOfEachLeaf() {
    return IntStream.range(0, files.size())
        .flatMap(file -> IntStream.range(0, files.get(file).blocks()).map(block -> file))
        .toArray();
  }

  /** Everything in one file. */
  public static Routing single(String region) {
    return new Routing(Node.leaf(), List.of(new PlannedFile(region, 1)));
  }
}
