package dev.cadastre.internal.load.text;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.CadastreException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Matches a file's column names to a table's, whatever their case, spacing or accents' form. */
public final class ColumnNames {
  private ColumnNames() {}

  /** The field that a name stands for. A looser match counts only when there is just one. */
  public static @Nullable NestedField find(List<NestedField> fields, String name) {
    for (NestedField field : fields) {
      if (field.name().equals(name)) {
        return field;
      }
    }
    List<NestedField> sameLetters =
        fields.stream().filter(field -> field.name().equalsIgnoreCase(name)).toList();
    String folded = fold(name);
    List<NestedField> alike =
        sameLetters.isEmpty() && !folded.isEmpty()
            ? fields.stream().filter(field -> fold(field.name()).equals(folded)).toList()
            : sameLetters;
    return alike.size() == 1 ? alike.get(0) : null;
  }

  /**
   * The table's name for each of a file's names, or else the file's own. A loose match gives way to
   * a file's column that has the very name, as {@code _id} does to {@code id}.
   */
  public static List<String> resolve(String file, List<String> names, List<NestedField> fields) {
    Set<String> own = names.stream().map(ColumnNames::lower).collect(toSet());
    Set<String> taken = new HashSet<>();
    List<String> resolved = new ArrayList<>();
    for (String name : names) {
      NestedField field = find(fields, name);
      boolean matched =
          field != null
              && (field.name().equalsIgnoreCase(name) || !own.contains(lower(field.name())));
      String result = field != null && matched ? field.name() : name;
      if (!taken.add(lower(result))) {
        throw CadastreException.badInput(
            file + " has two columns named '" + result + "'. Rename or remove one.");
      }
      resolved.add(result);
    }
    return resolved;
  }

  /** The field with exactly this name. */
  static @Nullable NestedField exactly(List<NestedField> fields, String name) {
    return fields.stream().filter(field -> field.name().equals(name)).findFirst().orElse(null);
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  private static String fold(String name) {
    return lower(Normalizer.normalize(name, Normalizer.Form.NFC)).replaceAll("[\\s\\h_-]+", "");
  }
}
