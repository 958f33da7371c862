package dev.cadastre.cli;

/** A command, once its options are set. */
interface Action {
  /** Returns the exit code. */
  int run(Main main);
}
