package dev.cadastre.internal.format.iceberg;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the columns of files without field ids tied to their fields. Iceberg gives a reused name to
 * the field that now bears it, which would show a dropped column again and empty a renamed one.
 */
public final class NameMappings {
  private NameMappings() {}

  /** Commits a change of columns, after which each name in a file means what it meant before. */
  public static void commit(Transaction transaction, UpdateSchema update) {
    String before = mapping(transaction);
    update.commit();
    String after = mapping(transaction);
    if (before != null && after != null) {
      MappedFields kept =
          keep(
              NameMappingParser.fromJson(before).asMappedFields(),
              NameMappingParser.fromJson(after).asMappedFields());
      transaction
          .updateProperties()
          .set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(NameMapping.of(kept)))
          .commit();
    }
  }

  private static @Nullable String mapping(Transaction transaction) {
    return transaction.table().properties().get(TableProperties.DEFAULT_NAME_MAPPING);
  }

  private static MappedFields keep(MappedFields before, MappedFields after) {
    Set<String> taken =
        before.fields().stream()
            .flatMap(field -> field.names().stream())
            .map(name -> name.toLowerCase(Locale.ROOT))
            .collect(toSet());
    List<MappedField> fields = new ArrayList<>();
    for (MappedField field : after.fields()) {
      MappedField old = field.id() == null ? field : before.field(field.id());
      Set<String> names = new HashSet<>(field.names());
      names.removeIf(name -> taken.contains(name.toLowerCase(Locale.ROOT)));
      MappedFields members = field.nestedMapping();
      if (old != null) {
        names.addAll(old.names());
        if (members != null && old.nestedMapping() != null) {
          members = keep(old.nestedMapping(), members);
        }
      }
      fields.add(MappedField.of(field.id(), names, members));
    }
    return MappedFields.of(fields);
  }
}
