package dev.cadastre.internal.optimize;

import static java.util.stream.Collectors.groupingBy;

import dev.cadastre.Listener;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.write.WriteProgress;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Turns what each group's write reports into one share of the whole rewrite, which never falls, and
 * the time left. Work is counted in the bytes of the files to rewrite.
 */
final class RewriteProgress implements Listener {
  /** The rest is kept for a round that nothing announced. */
  private static final double PLANNED = 0.99;

  /** Before this, a rate says little. */
  private static final Duration FIRST_ESTIMATE = Duration.ofSeconds(2);

  private final Listener listener;
  private final Clock clock;
  private final String table;
  private final long start;
  private long finished;
  private long current;
  private long planStart;
  private long planEnd;
  private double shareAtPlan;
  private double share;
  private double partOfCurrent;

  RewriteProgress(Host host, String table) {
    this.listener = host.listener();
    this.clock = host.clock();
    this.table = table;
    this.start = clock.millis();
  }

  /** Divides the share that is left among these groups, and the rounds that they will cause. */
  synchronized void expect(List<Group> plan) {
    planStart = finished;
    planEnd = finished + plan.stream().mapToLong(Group::bytes).sum() + rewrittenAgain(plan);
    shareAtPlan = share;
  }

  /**
   * Groups that are routed into the same region overlap afterwards, so a later round joins them.
   */
  private static long rewrittenAgain(List<Group> plan) {
    return plan.stream()
        .filter(group -> group.kind() == Group.Kind.ROUTE)
        .collect(groupingBy(group -> List.of(group.region(), group.files().get(0).partition())))
        .values()
        .stream()
        .filter(together -> together.size() > 1)
        .flatMap(List::stream)
        .mapToLong(Group::bytes)
        .sum();
  }

  synchronized void begin(Group group, String step) {
    if (finished + group.bytes() > planEnd) {
      expect(List.of(group));
    }
    current = group.bytes();
    partOfCurrent = 0;
    progress(step, 0);
  }

  /** Ends a group, whether or not it was committed. */
  synchronized void end() {
    finished += current;
    current = 0;
  }

  synchronized void finish() {
    if (finished > 0) {
      listener.rewriting(table, "Done", 1, Optional.of(Duration.ZERO));
    }
  }

  @Override
  public synchronized void progress(String step, double done) {
    partOfCurrent =
        Math.max(partOfCurrent, (done - WriteProgress.BEGUN) / (1 - WriteProgress.BEGUN));
    double work = finished + partOfCurrent * current;
    double ofPlan = (work - planStart) / Math.max(1, planEnd - planStart);
    share = Math.max(share, shareAtPlan + (PLANNED - shareAtPlan) * ofPlan);
    listener.rewriting(table, step, share, left(work));
  }

  private Optional<Duration> left(double work) {
    long spent = clock.millis() - start;
    // A 50th of the first group will do, even if there are a thousand groups.
    if (spent < FIRST_ESTIMATE.toMillis() || work <= 0.02 * current) {
      return Optional.empty();
    }
    return Optional.of(Duration.ofMillis((long) (spent * (planEnd - work) / work)));
  }

  @Override
  public void notice(String message) {
    listener.notice(message);
  }
}
