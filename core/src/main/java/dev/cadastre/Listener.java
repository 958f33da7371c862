package dev.cadastre;

import java.time.Duration;
import java.util.Optional;

/** Hears what a running operation has to say. May be called from any thread. */
public interface Listener {
  /** Ignores everything. */
  Listener SILENT = new Listener() {};

  /** Reports the step now running, and how much of it is done, from 0 to 1. */
  default void progress(String step, double done) {}

  /** Reports something that the user should know, such as a setting without effect. */
  default void notice(String message) {}

  /**
   * Reports how far the rewrite of a table has come, several times a second. Within one rewrite
   * {@code done} never falls. {@code left} is an estimate, and empty until there is one. Unless it
   * is overridden, this calls {@link #progress}.
   */
  default void rewriting(String table, String step, double done, Optional<Duration> left) {
    progress(step, done);
  }
}
