package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;

import org.jspecify.annotations.Nullable;

/** A name as the catalog spells it, with its table's format, or none for a view. */
public record CatalogEntry(TableName name, @Nullable TableFormat format) {
  public boolean isView() {
    return format == null;
  }

  public boolean supports(Feature feature) {
    return format != null && format.supports(feature);
  }

  public String kind() {
    return format == null ? "view" : format.name();
  }

  /** The format, or a refusal of a view. */
  public TableFormat tableFormat() {
    if (format == null) {
      throw badInput("'" + name + "' is a view. Name one of its tables.");
    }
    return format;
  }
}
