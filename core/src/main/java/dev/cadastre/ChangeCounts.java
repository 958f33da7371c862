package dev.cadastre;

/** What became of the changes that were read. The five fates add up to {@link #read}. */
public interface ChangeCounts {
  long read();

  long applied();

  /** Overtaken by a later change among the same files. */
  long superseded();

  /** Older than what the table has. */
  long late();

  /** Merged before, or saying what the table says already. */
  long replayed();

  /** Left out, since they would have brought an erased row back. */
  long erased();

  /** The changes that overwrote other values only by arriving later. */
  long ties();

  /** The records that were no change to this table, such as heartbeats. */
  long skipped();
}
