package dev.cadastre.internal.cdc;

import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.LakeTable;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;

/** The table properties in which merges note a list of words, after a version. */
public final class Notes {
  private Notes() {}

  /** The words, or none if the property is not set. */
  public static List<String> read(LakeTable table, String property) {
    List<String> words = List.of(table.properties().getOrDefault(property, "v1").split(" ", -1));
    if (!words.get(0).equals("v1")) {
      throw failure(
          "The property %s of '%s' is damaged, or was written by a newer Cadastre. Upgrade, or unset it."
              .formatted(property, table.name()));
    }
    return words.stream().skip(1).map(word -> URLDecoder.decode(word, UTF_8)).toList();
  }

  public static Change write(String property, List<String> words) {
    String text =
        words.stream().map(word -> " " + URLEncoder.encode(word, UTF_8)).collect(joining());
    return Change.of(Edit.set(property, "v1" + text));
  }
}
