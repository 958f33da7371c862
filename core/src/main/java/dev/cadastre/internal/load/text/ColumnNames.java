package dev.cadastre.internal.load.text;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.CadastreException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Matches a file's column names to a table's, whatever their case, spacing or accents' form. */
public final class ColumnNames {
  private static final Pattern GAPS = Pattern.compile("[\\s\\h_-]+");

  private ColumnNames() {}

  /** Fields by their names, for when many are looked up. */
  public static final class Index {
    private final Map<String, List<NestedField>> byLetters = new HashMap<>();

    public Index(List<NestedField> fields) {
      for (NestedField field : fields) {
        byLetters.computeIfAbsent(fold(field.name()), key -> new ArrayList<>()).add(field);
      }
    }

    /** The field that a name stands for. A looser match counts only when there is just one. */
    public @Nullable NestedField find(String name) {
      String folded = fold(name);
      List<NestedField> alike = byLetters.getOrDefault(folded, List.of());
      NestedField exact = exactly(alike, name);
      if (exact != null) {
        return exact;
      }
      List<NestedField> sameLetters =
          alike.stream().filter(field -> field.name().equalsIgnoreCase(name)).toList();
      List<NestedField> found = sameLetters.isEmpty() && !folded.isEmpty() ? alike : sameLetters;
      return found.size() == 1 ? found.get(0) : null;
    }
  }

  /** As {@link Index#find}, for one name. */
  public static @Nullable NestedField find(List<NestedField> fields, String name) {
    NestedField exact = exactly(fields, name);
    return exact != null ? exact : new Index(fields).find(name);
  }

  /**
   * The table's name for each of a file's names, or else the file's own. A loose match gives way to
   * a file's column that has the very name, as {@code _id} does to {@code id}.
   */
  public static List<String> resolve(String file, List<String> names, List<NestedField> fields) {
    Set<String> own = names.stream().map(ColumnNames::lower).collect(toSet());
    Set<String> taken = new HashSet<>();
    List<String> resolved = new ArrayList<>();
    Index index = new Index(fields);
    for (String name : names) {
      NestedField field = index.find(name);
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
    return GAPS.matcher(lower(Normalizer.normalize(name, Normalizer.Form.NFC))).replaceAll("");
  }
}
