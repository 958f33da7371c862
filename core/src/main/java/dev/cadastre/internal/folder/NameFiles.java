package dev.cadastre.internal.folder;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Folders;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;

/**
 * The files in the state folder that name tables outside an Iceberg catalog. Every statement lists
 * them, so this loads no JSON library.
 */
public final class NameFiles {
  private static final String SUFFIX = ".json";

  private NameFiles() {}

  public static Path of(Path state, String format, TableName name) {
    return folder(state, format, name.namespace()).resolve(name.name() + SUFFIX);
  }

  public static List<TableName> in(Path state, String format, String namespace) {
    return Folders.children(folder(state, format, namespace)).stream()
        .map(file -> file.getFileName().toString())
        .filter(name -> name.endsWith(SUFFIX))
        .map(name -> new TableName(namespace, name.substring(0, name.length() - SUFFIX.length())))
        .toList();
  }

  private static Path folder(Path state, String format, String namespace) {
    return state.resolve(format).resolve(URLEncoder.encode(namespace, UTF_8).replace(".", "%2E"));
  }
}
