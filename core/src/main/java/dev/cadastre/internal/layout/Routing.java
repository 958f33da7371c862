package dev.cadastre.internal.layout;

import java.util.List;

/**
 * Where the rows of one write go. Each leaf of {@code tree} becomes a row group, and {@code files}
 * take the leaves from left to right.
 */
public record Routing(Node tree, List<PlannedFile> files) {
  /**
   * One file to write.
   *
   * @param region a region of the layout's stored tree that is certain to hold all its rows
   * @param blocks how many consecutive leaves it takes
   */
  public record PlannedFile(String region, int blocks) {}

  /** Everything in one file. */
  public static Routing single(String region) {
    return new Routing(Node.LEAF, List.of(new PlannedFile(region, 1)));
  }
}
