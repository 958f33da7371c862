package dev.cadastre.internal.maintain;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.optimize.Group;
import dev.cadastre.internal.optimize.Policy;
import dev.cadastre.internal.table.Cleanup;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.text.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/**
 * Tells a table that needs a person from one that only awaits the next run of maintenance. Each
 * limit lies well beyond the one at which maintenance acts.
 *
 * @param rewrites the rewrites that pay now
 * @param awaited the versions that must not expire
 */
record Alerts(Needs needs, List<Group> rewrites, Cleanup.Backlog backlog, List<Version> awaited) {
  /** With the usual tolerance of 0.2, queries must read twice as much as after clustering. */
  private static final double TOLERANCES = 5;

  /** One load may take a share from 1% to 3%, which is no emergency. */
  private static final double LEAST_RISE = 0.1;

  /** With the usual masked share of 0.1, deletes must mask 30% of the table. */
  private static final double MASKED_SHARES = 3;

  private static final double LEAST_MASKED = 0.001;
  private static final int MOST_MASKS_A_FILE = 100;

  List<Alert> find(Health.@Nullable Order order, Health.Masks masks) {
    Duration patience = MaintenancePolicy.alertAfter(needs.table().props());
    return Stream.of(reads(order), masks(masks), retention(patience), stopped(patience))
        .flatMap(Optional::stream)
        .toList();
  }

  private Optional<Alert> reads(Health.@Nullable Order order) {
    Double best = order == null ? null : order.afterClustering();
    if (order == null || best == null || rewrites.isEmpty()) {
      return Optional.empty();
    }
    double times = Math.max(2, 1 + TOLERANCES * needs.policy().rewrites().tolerance());
    if (order.share() < Math.max(times * best, best + LEAST_RISE)) {
      return Optional.empty();
    }
    return alert(
        Alert.Kind.READS_DEGRADED,
        "queries read %s of it, against %s just after clustering"
            .formatted(Units.percent(order.share()), Units.percent(best)));
  }

  private Optional<Alert> masks(Health.Masks masks) {
    Policy policy = needs.policy().rewrites();
    int deepest = needs.files().stream().mapToInt(file -> file.deletes().size()).max().orElse(0);
    if (deepest >= MOST_MASKS_A_FILE) {
      return alert(
          Alert.Kind.MASKS_PILED_UP,
          Units.count(deepest, "delete file") + " apply to one data file");
    }
    double allowed = policy.maskedShare();
    double limit = Math.max(LEAST_MASKED, Math.min(MASKED_SHARES * allowed, (1 + allowed) / 2));
    double masked =
        Math.min(1, (double) masks.positions() / Math.max(1, TableFile.rows(needs.files())));
    if (masked < limit || needs.files().stream().noneMatch(policy::deletesAreDue)) {
      return Optional.empty();
    }
    return alert(
        Alert.Kind.MASKS_PILED_UP,
        "deletes mask %s of its rows, where its policy allows %s"
            .formatted(Units.percent(masked), Units.percent(allowed)));
  }

  private Optional<Alert> retention(Duration patience) {
    long partitions =
        needs.pastRetention(patience).stream().map(TableFile::partition).distinct().count();
    if (partitions == 0) {
      return Optional.empty();
    }
    return alert(
        Alert.Kind.RETENTION_OVERDUE,
        "%s should have been dropped by %s"
            .formatted(Units.count(partitions, "partition"), moment(ago(patience))));
  }

  /** A run with nothing to do leaves no trace, so the evidence is work that has long been due. */
  private Optional<Alert> stopped(Duration patience) {
    long since = ago(patience);
    if (!needs.policy().enabled() || wasMaintained(since)) {
      return Optional.empty();
    } else if (rewritesWereDue(since - needs.policy().quietTime().toMillis())) {
      return alert(
          Alert.Kind.MAINTENANCE_STOPPED, "rewrites have been due since before " + moment(since));
    } else if (expiryWasDue(since)) {
      return alert(
          Alert.Kind.MAINTENANCE_STOPPED, "snapshots should have expired by " + moment(since));
    }
    return Optional.empty();
  }

  private boolean wasMaintained(long since) {
    return needs.table().history().ancestors().stream()
        .anyMatch(version -> version.time() > since && version.isOf("maintain", "retention"));
  }

  /** Whether a group that paid at that time is still there, and still waits. */
  private boolean rewritesWereDue(long time) {
    if (rewrites.isEmpty()) {
      return false;
    }
    History history = needs.table().history();
    LakeTable then = history.asOf(time).map(history::at).orElse(null);
    if (then == null) {
      return false;
    }
    Set<String> waiting =
        rewrites.stream()
            .flatMap(group -> group.files().stream())
            .map(TableFile::location)
            .collect(toSet());
    List<TableFile> files = then.files(Filter.all(), needs.stored().layout().columns());
    return new Needs(needs.table(), needs.policy(), needs.stored(), files)
        .rewrites(Long.MAX_VALUE).stream()
            .anyMatch(
                group ->
                    group.files().stream().allMatch(file -> waiting.contains(file.location())));
  }

  /** A version that was past its age by then had replaced all those before it. */
  private boolean expiryWasDue(long time) {
    if (backlog.expirable() == 0) {
      return false;
    }
    History history = needs.table().history();
    long age =
        needs
            .table()
            .props()
            .number(
                TableProperties.MAX_SNAPSHOT_AGE_MS, TableProperties.MAX_SNAPSHOT_AGE_MS_DEFAULT);
    return history
        .asOf(time - age)
        .filter(old -> !old.equals(history.versions().get(0)))
        .map(old -> history.backlog(Stream.concat(awaited.stream(), Stream.of(old)).toList()))
        .filter(overdue -> overdue.expirable() > 0)
        .isPresent();
  }

  private long ago(Duration time) {
    return needs.table().host().clock().millis() - time.toMillis();
  }

  private static Instant moment(long millis) {
    return Instant.ofEpochSecond(millis / 1000);
  }

  private static Optional<Alert> alert(Alert.Kind kind, String message) {
    return Optional.of(new Alert(kind, message));
  }
}
