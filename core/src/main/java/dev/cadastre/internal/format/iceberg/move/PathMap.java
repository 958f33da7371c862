package dev.cadastre.internal.format.iceberg.move;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.internal.storage.Locations;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** Gives the locations under a warehouse's former folders their places under its present one. */
public record PathMap(Set<Path> formers, Path folder) {
  public boolean moves(String location) {
    return former(location).isPresent();
  }

  /** Where a file lies now. One outside the warehouse stays where it is. */
  String map(String location) {
    return former(location)
        .map(
            former ->
                folder
                    .resolve(former.relativize(Path.of(Locations.canonical(location))))
                    .toString())
        .orElse(location);
  }

  /** The same, for a file that must have come along. */
  public Path existing(String location) {
    refuseLink(location);
    Path file = Locations.path(map(location));
    if (Files.notExists(file)) {
      throw badInput(
          "%s is missing, so nothing was relocated. Copy it from %s, or DROP its table, and run it again."
              .formatted(file, location));
    }
    return file;
  }

  /**
   * A link that was copied as a link leaves the copy and the original with one file between them.
   */
  public void refuseLink(String location) {
    String here = map(location);
    if (moves(location) && Locations.real(here).equals(Locations.real(location))) {
      throw badInput(
          "%s is still the original's %s, through a link, so nothing was relocated. Copy the warehouse again with its links followed, as cp -aL does."
              .formatted(here, location));
    }
  }

  /** The place for a file's rewritten form: beside it, and the same at each attempt. */
  Path successor(String location, String prefix, String suffix) {
    UUID id = UUID.nameUUIDFromBytes((location + "\n" + folder).getBytes(UTF_8));
    return Locations.path(map(location)).resolveSibling(prefix + id + suffix);
  }

  /** A copy may lie inside its original, or around it, so the innermost folder decides. */
  private Optional<Path> former(String location) {
    if (!Locations.isLocal(location)) {
      return Optional.empty();
    }
    Path path = Path.of(Locations.canonical(location));
    return Stream.concat(formers.stream(), Stream.of(folder))
        .filter(path::startsWith)
        .max(Comparator.comparingInt(Path::getNameCount))
        .filter(formers::contains);
  }
}
