package dev.cadastre.internal.table.state;

import static dev.cadastre.CadastreException.failure;

import dev.cadastre.internal.table.LakeTable;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/**
 * A file of deleted or erased keys. A table property names it, so it lands with its merge.
 *
 * @param signature stands for the key and order columns that it is about
 */
public record TombstonePage(
    String property, int version, String signature, long written, long size, String location) {
  public static final String PREFIX = "cadastre.merge.ledger.";

  /** The signature of the page that holds the hashes of erased keys, and no key in clear. */
  public static final String ERASED = "erased";

  public static List<TombstonePage> of(LakeTable table) {
    List<TombstonePage> pages = new ArrayList<>();
    new TreeMap<>(table.properties())
        .forEach(
            (property, value) -> {
              if (property.startsWith(PREFIX)) {
                pages.add(parse(property, value));
              }
            });
    return pages;
  }

  public static List<TombstonePage> of(LakeTable table, String signature) {
    return of(table).stream().filter(page -> page.signature.equals(signature)).toList();
  }

  public static List<String> locations(LakeTable table) {
    return of(table).stream().map(TombstonePage::location).toList();
  }

  public boolean isOfErasures() {
    return signature.equals(ERASED);
  }

  private static TombstonePage parse(String property, String value) {
    if (!value.matches("(?s)v[12] \\S+ \\d{1,18} \\d{1,18} .+")) {
      throw failure(
          "The property %s is damaged, or was written by a newer Cadastre. Upgrade, or unset it."
              .formatted(property));
    }
    String[] parts = value.split(" ", 5);
    return new TombstonePage(
        property,
        Integer.parseInt(parts[0].substring(1)),
        parts[1],
        Long.parseLong(parts[2]),
        Long.parseLong(parts[3]),
        parts[4]);
  }
}
