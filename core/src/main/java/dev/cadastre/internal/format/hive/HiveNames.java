package dev.cadastre.internal.format.hive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Folders;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;

/** Lists the Hive tables of a namespace. Every statement does, so this loads no JSON library. */
public final class HiveNames {
  private HiveNames() {}

  static Path folder(Path state, String namespace) {
    return state.resolve("hive").resolve(URLEncoder.encode(namespace, UTF_8).replace(".", "%2E"));
  }

  public static List<TableName> in(Path state, String namespace) {
    return Folders.children(folder(state, namespace)).stream()
        .map(file -> file.getFileName().toString())
        .filter(name -> name.endsWith(".json"))
        .map(name -> new TableName(namespace, name.substring(0, name.length() - ".json".length())))
        .toList();
  }
}
