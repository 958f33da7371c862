package dev.cadastre;

/** Hears what a running operation has to say. May be called from any thread. */
public interface Listener {
  /** Ignores everything. */
  Listener SILENT = new Listener() {};

  /** Reports the step now running, and how much of it is done, from 0 to 1. */
  default void progress(String step, double done) {}

  /** Reports something that the user should know, such as a setting without effect. */
  default void notice(String message) {}
}
