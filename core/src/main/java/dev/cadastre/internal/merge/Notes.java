package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.table.LakeTable;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import org.apache.iceberg.Transaction;

/** The table properties in which merges note a list of words, after a version. */
final class Notes {
  private Notes() {}

  /** The words, or none if the property is not set. */
  static List<String> read(LakeTable table, String property) {
    List<String> words = List.of(table.properties().getOrDefault(property, "v1").split(" ", -1));
    if (!words.get(0).equals("v1")) {
      throw failure(
          "The property %s of '%s' is damaged, or was written by a newer Cadastre. Upgrade, or unset it."
              .formatted(property, table.name()));
    }
    return words.stream().skip(1).map(word -> URLDecoder.decode(word, UTF_8)).toList();
  }

  static void write(Transaction transaction, String property, List<String> words) {
    String text =
        words.stream().map(word -> " " + URLEncoder.encode(word, UTF_8)).collect(joining());
    transaction.updateProperties().set(property, "v1" + text).commit();
  }
}
