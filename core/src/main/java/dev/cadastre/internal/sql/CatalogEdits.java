package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.catalog.Warehouse;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.query.Views;
import dev.cadastre.internal.table.CatalogEntry;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.NearMatch;
import java.util.Optional;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.ViewCatalog;

/** The statements that change only the catalog: views, namespaces, and dropping tables. */
record CatalogEdits(Workspace workspace) {
  String run(Statement statement) {
    if (statement instanceof Statement.CreateView view) {
      TableName name = warehouse().name(view.view());
      if (view.ifExists() == Statement.IfExists.SKIP && warehouse().find(name).isPresent()) {
        return "'" + name + "' already exists.";
      }
      Views.warning(view.query()).ifPresent(workspace.listener()::notice);
      return "Created view "
          + Views.create(
              workspace,
              name,
              view.columns(),
              view.query(),
              view.ifExists() == Statement.IfExists.REPLACE)
          + ".";
    } else if (statement instanceof Statement.DropView drop) {
      return drop(warehouse().name(drop.view()), drop.ifExists(), true, false);
    } else if (statement instanceof Statement.DropTable drop) {
      return drop(warehouse().name(drop.table()), drop.ifExists(), false, drop.purge());
    } else if (statement instanceof Statement.CreateNamespace create) {
      String namespace = warehouse().namespace(create.namespace());
      if (!create.ifNotExists() && spelled(namespace).isPresent()) {
        throw badInput("The namespace '" + namespace + "' already exists.");
      }
      warehouse().createNamespace(spelled(namespace).orElse(namespace));
      return "Created namespace " + namespace + ".";
    } else if (statement instanceof Statement.DropNamespace drop) {
      return dropNamespace(warehouse().namespace(drop.namespace()), drop.ifExists());
    }
    String namespace = existing(warehouse().namespace(((Statement.Use) statement).namespace()));
    workspace.session().use(namespace);
    return "Using namespace " + namespace + ".";
  }

  private String drop(TableName typed, boolean ifExists, boolean view, boolean purge) {
    if (ifExists && warehouse().find(typed).isEmpty()) {
      return "There is no '" + typed + "' to drop.";
    }
    CatalogEntry entry = warehouse().require(typed);
    TableName name = entry.name();
    if (view != entry.isView()) {
      throw badInput(
          "'" + name + "' is a " + (view ? "table. Use DROP TABLE." : "view. Use DROP VIEW."));
    } else if (view) {
      warehouse().checkWritable();
      ((ViewCatalog) warehouse().catalog()).dropView(name.identifier());
      return "Dropped view " + name + ".";
    }
    return new TableDrop(workspace, entry).run(purge);
  }

  private String dropNamespace(String typed, boolean ifExists) {
    if (ifExists && spelled(typed).isEmpty()) {
      return "There is no namespace '" + typed + "' to drop.";
    }
    String namespace = existing(typed);
    if (!warehouse().entries(namespace).isEmpty()) {
      throw badInput(
          "The namespace '" + namespace + "' is not empty. Drop its tables and views first.");
    }
    warehouse().checkWritable();
    ((SupportsNamespaces) warehouse().catalog()).dropNamespace(TableName.levels(namespace));
    return "Dropped namespace " + namespace + ".";
  }

  private String existing(String typed) {
    return spelled(typed)
        .orElseThrow(
            () ->
                badInput(
                    "There is no namespace '"
                        + typed
                        + "'."
                        + NearMatch.hint(typed, warehouse().namespaces())));
  }

  private Optional<String> spelled(String typed) {
    return warehouse().namespaces().stream().filter(typed::equalsIgnoreCase).findFirst();
  }

  private Warehouse warehouse() {
    return workspace.warehouse();
  }
}
