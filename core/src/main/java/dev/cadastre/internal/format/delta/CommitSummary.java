package dev.cadastre.internal.format.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.cadastre.internal.table.Version;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The files that one commit adds and removes, and what that did to the rows. */
final class CommitSummary {
  /** The key, among a commit's tags, of the operation that made it. */
  static final String COMMAND = "cadastre.operation";

  static final String ROWS_CHANGED = "cadastre.rows-changed";
  static final String WRITER = "cadastre.writer";

  private final long number;
  private final List<LoggedFile> added = new ArrayList<>();
  private final List<LoggedFile> removed = new ArrayList<>();
  private final List<LoggedFile> fresh = new ArrayList<>();
  private final Map<String, LoggedFile> dropped = new HashMap<>();
  private JsonNode info = MissingNode.getInstance();
  private boolean changesData;

  /** {@code before} holds the live files by their keys, which know more than a remove does. */
  CommitSummary(List<JsonNode> actions, long number, Map<String, LoggedFile> before) {
    this.number = number;
    for (JsonNode action : actions) {
      JsonNode file = action.has("add") ? action.path("add") : action.path("remove");
      changesData |= file.path("dataChange").asBoolean();
      if (action.has("commitInfo")) {
        info = action.path("commitInfo");
      } else if (action.has("remove")) {
        LoggedFile gone = LoggedFile.of(file, number);
        removed.add(gone);
        dropped.put(gone.path(), before.getOrDefault(gone.key(), gone));
      }
    }
    for (JsonNode action : actions) {
      if (action.has("add")) {
        LoggedFile file = LoggedFile.of(action.path("add"), number);
        LoggedFile earlier =
            dropped.containsKey(file.path()) ? dropped.remove(file.path()) : before.get(file.key());
        if (earlier == null) {
          fresh.add(file);
        }
        added.add(earlier == null ? file : file.addedIn(earlier.version()));
      }
    }
  }

  List<LoggedFile> added() {
    return added;
  }

  List<LoggedFile> removed() {
    return removed;
  }

  /** The added files that the table did not have before, with whatever deletion vector. */
  List<LoggedFile> fresh() {
    return fresh;
  }

  Version version(long modified, Version.Counts total) {
    JsonNode tags = info.path("tags");
    long masks = added.stream().filter(file -> !file.vector().isEmpty()).count();
    Version.Counts gone = counts(dropped.values(), 0);
    return new Version(
        number,
        number == 0 ? null : number - 1,
        number,
        info.path("inCommitTimestamp").asLong(modified),
        kind(),
        info.path("operation").textValue(),
        tags.path(COMMAND).textValue(),
        tags.path(WRITER).asText(info.path("engineInfo").asText("")),
        counts(fresh, masks),
        gone,
        total,
        tags.path(ROWS_CHANGED).asLong(gone.rows()));
  }

  private Version.Kind kind() {
    String operation = info.path("operation").asText("");
    if (!changesData) {
      return Version.Kind.REWRITE;
    } else if (operation.equals("RESTORE")) {
      return Version.Kind.OVERWRITE;
    } else if (removed.isEmpty()) {
      return Version.Kind.APPEND;
    } else if (fresh.isEmpty() || operation.equals("DELETE")) {
      return Version.Kind.DELETE;
    }
    return operation.equals("WRITE") ? Version.Kind.REPLACE_PARTITIONS : Version.Kind.OVERWRITE;
  }

  private static Version.Counts counts(Collection<LoggedFile> files, long masks) {
    return new Version.Counts(
        files.size(),
        files.stream().mapToLong(file -> Math.max(0, file.rows())).sum(),
        files.stream().mapToLong(LoggedFile::bytes).sum(),
        masks);
  }
}
