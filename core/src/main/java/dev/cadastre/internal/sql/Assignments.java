package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.Report;
import dev.cadastre.Result;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.session.Session;
import dev.cadastre.internal.text.NearMatch;
import dev.cadastre.internal.text.Sql;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** SET and RESET, in our own names and in those of Spark and Hive. */
record Assignments(Workspace workspace) {
  private static final Map<String, Session.Setting> ALIASES =
      Map.of(
          "spark.sql.session.timezone", Session.Setting.TIME_ZONE,
          "spark.sql.sources.partitionoverwritemode", Session.Setting.OVERWRITE_MODE,
          "hive.exec.max.dynamic.partitions", Session.Setting.MAX_PARTITIONS,
          "mapred.reduce.tasks", Session.Setting.REDUCERS);

  Result assign(String name, @Nullable String value) {
    Session.Setting setting =
        Stream.of(Session.Setting.values())
            .filter(known -> known.key().equals(name))
            .findFirst()
            .orElse(ALIASES.get(name));
    if (name.startsWith("spark.wap.") && value != null) {
      throw badInput(
          name
              + " is not supported: every write goes to the main branch at once. Stage the rows in another table, or write the branch with Spark.");
    } else if (setting == null && name.matches("(hive|mapreduce|mapred|spark|tez)\\..*")) {
      workspace
          .listener()
          .notice(
              name
                  + " has no effect here"
                  + (name.startsWith("hive.enforce.")
                      ? ": buckets and their order are always enforced."
                      : "."));
      return ListResult.of(Report.builder().build());
    } else if (setting == null) {
      throw badInput(
          "There is no setting '"
              + name
              + "'."
              + NearMatch.hint(
                  name, Stream.of(Session.Setting.values()).map(Session.Setting::key).toList()));
    } else if (setting == Session.Setting.TIME_ZONE) {
      workspace.duck().execute("SET TimeZone = " + Sql.string(value == null ? "UTC" : value));
    } else if (setting == Session.Setting.REDUCERS) {
      workspace
          .listener()
          .notice(
              name
                  + " has no effect on bucketed tables, which get one file a bucket; it only sets how many files DISTRIBUTE BY makes.");
    }
    workspace.session().set(setting, value);
    return ListResult.of(Report.builder().build());
  }

  Result show(String prefix) {
    return ListResult.of(
        List.of("setting", "value"),
        Stream.of(Session.Setting.values())
            .filter(setting -> setting.key().startsWith(prefix))
            .map(setting -> ListResult.row(setting.key(), workspace.session().get(setting))));
  }
}
