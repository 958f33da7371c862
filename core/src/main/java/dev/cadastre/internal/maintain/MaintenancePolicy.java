package dev.cadastre.internal.maintain;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.optimize.Policy;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.text.NearMatch;
import java.time.Duration;
import java.util.List;
import org.apache.iceberg.util.PropertyUtil;

/**
 * A table's maintenance policy, from its properties. By default it drops no data.
 *
 * @param quietTime how long a partition must have gone unwritten before it is rewritten
 * @param retention the age past which partitions are dropped, or zero to keep them all
 * @param relearnAfter the least time between two learned layouts
 */
public record MaintenancePolicy(
    boolean enabled,
    Policy rewrites,
    Duration quietTime,
    Duration retention,
    Duration orphanAge,
    boolean relearn,
    Duration relearnAfter) {
  private static final String PREFIX = "cadastre.maintain.";
  private static final List<String> KEYS =
      List.of(
          "enabled",
          "tolerance",
          "min-files",
          "masked-share",
          "group-size",
          "min-partition-age",
          "retention",
          "orphan-age",
          "relearn",
          "relearn-after",
          "alert-after");

  public static MaintenancePolicy of(Props props) {
    Policy policy =
        new Policy(
            false,
            props.share(PREFIX + "tolerance", 0.2),
            (int) Math.max(2, Math.min(10_000, props.number(PREFIX + "min-files", 4))),
            props.share(PREFIX + "masked-share", 0.1),
            props.bytes(PREFIX + "group-size", 16L << 30));
    return new MaintenancePolicy(
        props.flag(PREFIX + "enabled", true),
        policy,
        props.duration(PREFIX + "min-partition-age", Duration.ZERO),
        retention(props),
        // A younger file may belong to a write that has yet to commit.
        props.retention(PREFIX + "orphan-age", Duration.ofDays(3)),
        props.flag(PREFIX + "relearn", true),
        props.duration(PREFIX + "relearn-after", Duration.ofDays(1)));
  }

  private static Duration retention(Props props) {
    String key = PREFIX + "retention";
    if (props.duration(key, Duration.ZERO).isZero()) {
      return Duration.ZERO;
    }
    return props.retention(key, Duration.ZERO);
  }

  /** Refuses new properties that are wrong or misspelled. */
  public static void check(Props props) {
    for (String key : PropertyUtil.propertiesWithPrefix(props.values(), PREFIX).keySet()) {
      if (!KEYS.contains(key)) {
        throw badInput("There is no policy '" + PREFIX + key + "'." + NearMatch.hint(key, KEYS));
      }
    }
    of(props);
    alertAfter(props);
  }

  /** How long work may stay undone before that is worth paging someone. */
  static Duration alertAfter(Props props) {
    return props.duration(PREFIX + "alert-after", Duration.ofDays(3));
  }
}
