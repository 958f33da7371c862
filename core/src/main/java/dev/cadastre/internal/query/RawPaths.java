package dev.cadastre.internal.query;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.folder.DataFolders;
import dev.cadastre.internal.text.Token;
import dev.cadastre.internal.text.Tokens;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;

/** Warns of queries that read a table's files by path, and so its deleted rows too. */
final class RawPaths {
  private RawPaths() {}

  static Set<String> warnings(Tokens tokens) {
    Set<String> warnings = new LinkedHashSet<>();
    for (int index = 0; index < tokens.size(); index++) {
      Token token = tokens.get(index);
      int before = tokens.is(index - 1, "[") ? index - 2 : index - 1;
      boolean read =
          tokens.is(before, "FROM", "JOIN")
              || (tokens.is(before, "(") && tokens.is(before - 1, "read_parquet", "parquet_scan"))
              || (tokens.is(before, ",") && token.text().endsWith(".parquet"));
      if (read && token.kind() == Token.Kind.STRING && token.text().matches("[^\0]*[*?][^\0]*")) {
        // The folder before the first wildcard.
        Path folder = Path.of(token.text().replaceFirst("(?s)[^/]*[*?\\[].*", "")).toAbsolutePath();
        try {
          DataFolders.refuseTable(folder);
        } catch (CadastreException e) {
          warnings.add("Warning: " + e.getMessage());
        }
      }
    }
    return warnings;
  }
}
