package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.text.Sql;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/** A table's or view's name. The levels of a nested namespace have dots between them. */
public record TableName(String namespace, String name) {
  public static final String DEFAULT_NAMESPACE = "default";

  public static Namespace levels(String namespace) {
    return Namespace.of(namespace.split("\\.", -1));
  }

  /** Names become folder names, so they must not be able to name another folder. */
  public static void checkNew(String name) {
    if (!name.matches("[^/\\\\\\p{Cntrl}]{1,200}")
        || name.startsWith(".")
        || name.endsWith(".metadata.json")) {
      throw badInput(
          "'"
              + name
              + "' cannot be a name. Use up to 200 characters, with no slash and no leading dot.");
    }
  }

  public TableIdentifier identifier() {
    return TableIdentifier.of(levels(namespace), name);
  }

  public String sql() {
    return (namespace.equals(DEFAULT_NAMESPACE) ? "" : Sql.nameIfNeeded(namespace) + ".")
        + Sql.nameIfNeeded(name);
  }

  @Override
  public String toString() {
    return namespace.equals(DEFAULT_NAMESPACE) || namespace.isEmpty()
        ? name
        : namespace + "." + name;
  }
}
