package dev.cadastre.internal.optimize;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.Report;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.StoredLayout;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.text.Units;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/** Runs and commits groups one by one, and keeps count. */
public final class Rewrites {
  private final Rewriter rewriter;
  private final String operation;
  private final Set<String> written = new HashSet<>();
  private IcebergTable table;
  private StoredLayout stored;
  private @Nullable Consumer<Transaction> declaration;
  private long filesRewrittenAgain;
  private long filesRemoved;
  private long bytesRemoved;
  private long bytesWritten;
  private long rows;
  private int commits;

  /**
   * {@code declaration} stores a new layout; it joins the first commit, so that a failure changes
   * nothing.
   */
  public Rewrites(
      IcebergTable table,
      StoredLayout stored,
      @Nullable Consumer<Transaction> declaration,
      String operation) {
    table.checkWritable();
    this.rewriter = Rewriter.of(table.workspace());
    this.table = table;
    this.stored = stored;
    this.declaration = declaration;
    this.operation = operation;
  }

  /** The table after the last commit. */
  public IcebergTable table() {
    return table;
  }

  public StoredLayout stored() {
    return stored;
  }

  public boolean wrote(TableFile file) {
    return written.contains(file.location());
  }

  public int commits() {
    return commits;
  }

  public long bytesWritten() {
    return bytesWritten;
  }

  public void refresh() {
    table = table.refreshed();
  }

  /**
   * Rewrites a group that was planned on {@code base}, and meanwhile fetches the next one's files.
   */
  public void run(IcebergTable base, Group group, Optional<Group> next) {
    if (next.isPresent() && base.workspace().settings().spark().isEmpty()) {
      base.storage()
          .readAhead(
              Stream.concat(group.files().stream(), next.get().files().stream()).toList(),
              base.workspace().duck());
    }
    TableWriter.Written result =
        base.blamingDamage(
            group.files(),
            () -> base.workspace().duck().scoped(() -> rewriter.rewrite(base, stored, group)));
    StoredLayout grown = stored.with(result.layout());
    Collection<DeleteFile> obsolete = obsoleteDeletes(base, group);
    Snapshot start = base.snapshot().orElseThrow();
    base.workspace().listener().progress("Committing", 0.95);
    table =
        new Commit(base)
            .owning(result.files())
            .run(
                transaction -> {
                  storeLayout(transaction, grown);
                  RewriteFiles rewrite =
                      transaction
                          .newRewrite()
                          .validateFromSnapshot(start.snapshotId())
                          .set(Commit.OPERATION, operation);
                  // Equality deletes that land meanwhile then still apply, though not across
                  // partitionings.
                  if (group.kind() != Group.Kind.REPARTITION) {
                    rewrite.dataSequenceNumber(start.sequenceNumber());
                  }
                  group.files().forEach(file -> rewrite.deleteFile(file.data()));
                  obsolete.forEach(rewrite::deleteFile);
                  result.files().forEach(rewrite::addFile);
                  rewrite.commit();
                });
    stored = grown;
    declaration = null;
    commits++;
    for (TableFile file : group.files()) {
      if (wrote(file)) {
        filesRewrittenAgain++;
        // An earlier round wrote it, so its rows are already counted.
        rows -= file.rows();
      } else {
        filesRemoved++;
        bytesRemoved += file.bytes();
      }
    }
    for (DataFile file : result.files()) {
      written.add(file.location());
      bytesWritten += file.fileSizeInBytes();
      rows += file.recordCount();
    }
  }

  /** Stores a new layout that no group has carried. */
  public void declare() {
    if (declaration != null) {
      table = new Commit(table).run(transaction -> storeLayout(transaction, stored));
      declaration = null;
    }
  }

  public void describe(Report.Builder report) {
    if (commits > 0) {
      report.line(
          "Rewrote %s (%s) as %s (%s, %s), in %s."
              .formatted(
                  Units.count(filesRemoved, "file"),
                  Units.bytes(bytesRemoved),
                  Units.count(written.size() - filesRewrittenAgain, "file"),
                  Units.bytes(bytesWritten),
                  Units.count(rows, "row"),
                  Units.count(commits, "commit")));
    }
    report
        .put("files_rewritten", filesRemoved)
        .put("files_written", written.size() - filesRewrittenAgain);
    report
        .put("bytes_rewritten", bytesRemoved)
        .put("bytes_written", bytesWritten)
        .put("rows_written", rows)
        .put("commits", (long) commits);
  }

  private void storeLayout(Transaction transaction, StoredLayout grown) {
    if (declaration != null) {
      grown.store(transaction);
      declaration.accept(transaction);
    } else if (!grown.layout().tree().equals(stored.layout().tree())
        && StoredLayout.read(transaction.table()).stamp().equals(grown.stamp())) {
      grown.store(transaction);
    }
  }

  /** The delete files that apply to the group and to no other live file. */
  private static Collection<DeleteFile> obsoleteDeletes(IcebergTable base, Group group) {
    Set<DeleteFile> obsolete =
        DeleteFileSet.of(group.files().stream().flatMap(file -> file.deletes().stream()).toList());
    if (!obsolete.stream().allMatch(ContentFileUtil::isFileScoped)) {
      Set<String> rewritten = group.files().stream().map(TableFile::location).collect(toSet());
      base.files(Filter.all(), List.of()).stream()
          .filter(file -> !rewritten.contains(file.location()))
          .forEach(file -> file.deletes().forEach(obsolete::remove));
    }
    return obsolete;
  }
}
